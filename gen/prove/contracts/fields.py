"""Kernels with the modulus in their code. The manifest says which modulus that is."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..algebra.poly import Value
from ..errors import ProofError
from .call import Call, Contract


def modulus(call: Call) -> int:
    match call.kernel.entry.get("field"):
        case {"modulus": str(text)} if re.fullmatch(r"0x[0-9a-f]*[13579bdf]", text):
            if 1 < int(text, 16) < 1 << call.bits:
                return int(text, 16)
    raise ProofError("the manifest gives it no odd modulus of its size")


def _words(operands: str, result: Callable[..., Value], montgomery: bool = False) -> Contract:
    def contract(call: Call) -> None:
        m, count = modulus(call), call.bits // call.word
        r = call.pass_output("r", count, may_be=list(operands))
        values = []
        for name, example in zip(operands, call.examples(call.bits), strict=False):
            number = call.number(name, example % m, m.bit_length(), count=count)
            call.pass_array(name, number.digits)
            call.assume_at_most(number.value, m - 1)
            values.append(number.value)
        target = result(*values)
        if montgomery:
            call.assume_at_most(target, (m - 1) ** 2)
        call.promise(r, target, shift=call.bits if montgomery else 0, modulus=m, limit=m)

    return contract


CONTRACTS = {
    ("field", "mul"): _words("ab", lambda a, b: a * b, montgomery=True),
    ("field", "sqr"): _words("a", lambda a: a * a, montgomery=True),
    ("field", "add"): _words("ab", lambda a, b: a + b),
    ("field", "sub"): _words("ab", lambda a, b: a - b),
    ("field_plain", "mul"): _words("ab", lambda a, b: a * b),
}
