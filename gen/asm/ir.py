"""Operands and instructions, with what each reads and writes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

WHOLE = 0b11
"""Both halves of a register. ARMv7 can write one half of a Q register and leave the other."""


class Effect(NamedTuple):
    """One read or write of a register, a flag or a region of memory."""

    place: Reg | str
    written: bool
    halves: int = WHOLE


class Operand:
    """Anything an instruction names, other than an integer."""

    __slots__ = ()

    def effects(self, read: bool, written: bool) -> Iterator[Effect]:
        """What an instruction touches by reading or writing this operand."""
        return iter(())


@dataclass(frozen=True, eq=False)
class Bank:
    """Interchangeable machine registers, the cheapest to use first."""

    name: str
    registers: tuple[str, ...]
    rotate: bool = False
    """Hand out the longest-idle register, which leaves the scheduler free to reorder."""


@dataclass(eq=False, slots=True)
class Reg(Operand):
    """A virtual register. `home` is given if it is pinned, and set by the allocator if not."""

    name: str
    bank: Bank
    origin: str
    home: str = ""

    def effects(self, read: bool, written: bool) -> Iterator[Effect]:
        return View(self, "").effects(read, written)


@dataclass(frozen=True, slots=True)
class View(Operand):
    """A register under another name, such as eax for rax. The printer interprets `form`."""

    reg: Reg
    form: str
    halves: int = WHOLE

    def effects(self, read: bool, written: bool) -> Iterator[Effect]:
        if read:
            yield Effect(self.reg, False, self.halves)
        if written:
            yield Effect(self.reg, True, self.halves)


@dataclass(frozen=True, slots=True)
class Mem(Operand):
    """`size` bytes at base + offset. Accesses to different regions never overlap."""

    base: Reg
    offset: int
    size: int
    region: str
    label: str

    def effects(self, read: bool, written: bool) -> Iterator[Effect]:
        yield Effect(self.base, False)
        if read:
            yield Effect(self.region, False)
        if written:
            yield Effect(self.region, True)

    def __str__(self) -> str:
        return self.label


@dataclass(frozen=True, slots=True)
class Label(Operand):
    """The top of a loop. Branches only go back to these."""

    name: str
    depth: int


@dataclass(frozen=True, slots=True)
class Form:
    """What an instruction does to its operands and the flags.

    `roles` has one letter for each operand: r (read), w (written), x (both) or - (neither).
    A capital marks an operand that the mnemonic implies, which is not printed.
    """

    mnemonic: str
    roles: str
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    features: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Instruction:
    form: Form
    operands: tuple[Operand | int, ...]
    note: str = ""
    heading: str = ""
    stream: str = ""

    def effects(self) -> Iterator[Effect]:
        for role, operand in zip(self.form.roles.lower(), self.operands, strict=True):
            if not isinstance(operand, int):
                yield from operand.effects(role in "rx", role in "wx")
        for flag in self.form.reads:
            yield Effect(flag, False)
        for flag in self.form.writes:
            yield Effect(flag, True)

    @property
    def printed(self) -> list[Operand | int]:
        pairs = zip(self.form.roles, self.operands, strict=True)
        return [operand for role, operand in pairs if not role.isupper()]

    @property
    def target(self) -> Label | None:
        """Where this instruction may branch to."""
        last = self.operands[-1] if self.operands else None
        return last if isinstance(last, Label) else None


Code = list[Instruction | Label]
