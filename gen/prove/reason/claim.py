"""What a contract may assume, and what it asks to be shown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..algebra.poly import Value, Var


@dataclass(frozen=True)
class Claim:
    """result * 2^shift = target (mod modulus), and result < limit.

    The result is the number whose digits, of `radix` bits, are given. A modulus of 0 asks for
    equality; any other must be odd.
    """

    digits: Sequence[Value]
    radix: int
    target: Value
    shift: int = 0
    modulus: Value = 0
    limit: Value | None = None
    digit_limit: int | None = None


@dataclass
class Hypotheses:
    at_most: list[tuple[Value, Value]] = field(default_factory=list)
    """(x, y): x <= y."""
    equal: list[tuple[Value, Value]] = field(default_factory=list)
    """(x, y): x = y, where x is a multiple of an input number that y does not mention."""
    inverses: list[tuple[Var, Var, int]] = field(default_factory=list)
    """(x, y, w): x * y = -1 modulo 2^w."""
