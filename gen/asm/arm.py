"""What the ARMv7 and AArch64 builders share: load-store integer code and parked pointers."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from .builder import Builder, Loop, Op, Setting
from .ir import Effect, Instruction, Label, Mem, Operand, Reg, View
from .listing import gnu_label
from .memory import Words

PAGE = 4096


@dataclass(frozen=True, slots=True)
class Shifted(Operand):
    """A register as it leaves the barrel shifter: `how` is lsl or lsr."""

    reg: Reg
    how: str
    count: int

    def effects(self, read: bool, written: bool) -> Iterator[Effect]:
        return self.reg.effects(read, written)


def pages(size: int) -> tuple[int, ...]:
    """`size` bytes in steps of at most a page, so that no guard page is skipped."""
    return (PAGE,) * (size // PAGE) + ((size % PAGE,) if size % PAGE else ())


class Arm(Builder):
    """C is the carry flag. After a subtraction it is set if nothing was borrowed."""

    zero: ClassVar[Operand | int]
    """The last operand of an `adc` or `sbc` that only takes in the carry."""

    mov = Op("wr")
    mvn = Op("wr")
    ldr = Op("wr")
    str_ = Op("rw")
    add = Op("wrr")
    adds = Op("wrr", writes="C Z")
    adc = Op("wrr", "C")
    adcs = Op("wrr", "C", "C Z")
    sub = Op("wrr")
    subs = Op("wrr", writes="C Z")
    sbc = Op("wrr", "C")
    sbcs = Op("wrr", "C", "C Z")
    cmp = Op("rr", writes="C Z")
    and_ = Op("wrr")
    orr = Op("wrr")
    eor = Op("wrr")
    lsl = Op("wrr")
    lsr = Op("wrr")
    ubfx = Op("wrrr")
    mul = Op("wrr")

    def __init__(self, bits: int, looped: bool, settings: Mapping[str, Setting]) -> None:
        super().__init__(bits, looped, settings)
        self._parked: dict[Reg, Mem] = {}

    # Moving words

    def constant(self, name: str, value: int) -> Reg:
        reg = self.reg(name)
        self.mov(reg, value)
        return reg

    def fetch(self, word: Mem) -> Reg:
        reg = self.reg(word.label)
        self.ldr(reg, word)
        return reg

    def load(self, words: Words) -> list[Reg]:
        return [self.fetch(word) for word in words]

    def store(self, regs: Sequence[Reg], words: Words) -> None:
        for reg, word in zip(regs, words, strict=True):
            self.str_(reg, word)

    def spill(self, reg: Reg) -> Mem:
        """Store a register in a slot of its own, to free it."""
        slot = self.slot(reg.name)
        self.str_(reg, slot)
        return slot

    def park(self, words: Words) -> Words:
        """The same array, its pointer kept in a slot. Loops can step it; to index it, `fork` it."""
        if words.pointer is self._stack and not self.looped:
            return words
        source = self.fork(words) if words.pointer is self._stack else words
        absent = self.reg(words.name)
        self._parked[absent] = self.spill(source.pointer.reg)
        return replace(source, pointer=self._track(replace(source.pointer, reg=absent, strides={})))

    def fill_with_zeros(self, words: Words) -> None:
        self.say(f"{words} = 0")
        words, zero = self.fork(words), self.constant("zero", 0)
        for run in self.chunks(len(words), 8, words):
            self.store([zero] * len(run), words.part(run.start, len(run)))

    def start_chain(self, subtracting: bool) -> None:
        """Set C so that a chain of `adcs` or `sbcs` starts with nothing owed."""
        zero = self.constant("zero", 0)
        (self.subs if subtracting else self.adds)(zero, zero, 0, note="no carry yet")

    # Arithmetic that the two spell differently

    @abstractmethod
    def selector(self) -> Callable[[Reg, Reg], None]:
        """A function (x, y) that emits x = y if C is now clear. It may change y."""

    @abstractmethod
    def product(self, x: Reg, y: Reg) -> tuple[Reg, Reg]:
        """The low and high words of x*y."""

    @abstractmethod
    def extract(self, high: Reg, low: Reg, shift: int) -> Reg:
        """The word that starts `shift` bits up in high:low."""

    def field(self, source: Reg, offset: int, width: int) -> Reg:
        """The `width` bits that start `offset` bits up."""
        result = self.reg("field")
        self.ubfx(result, source, offset, width)
        return result

    # Pointers and loops

    def _point(self, to: Reg, base: Reg, offset: int, name: str) -> None:
        slot = self._parked.get(to)
        if slot:
            to = self.reg(name)
        if base in self._parked:
            self.ldr(to, self._parked[base])
            base = to
        for piece in self._immediates(abs(offset)):
            (self.add if offset > 0 else self.sub)(to, base, piece, note=name)
            base = to
        if base is not to:
            self.mov(to, base, note=name)
        if slot:
            self.str_(to, slot)

    @staticmethod
    @abstractmethod
    def _immediates(value: int) -> Iterator[int]:
        """Numbers that `add` can encode, whose sum is `value`."""

    def _count_in_register(self, index: str, count: int, outer: Loop | None, growth: int) -> Reg:
        if outer is None:
            return self.constant(f"passes left of {index}", count)
        if abs(growth).bit_count() != 1:
            raise ValueError("a loop's count grows by a power of two")
        left = self.fetch(outer.counter) if isinstance(outer.counter, Mem) else outer.counter
        counter = self.constant(f"passes left of {index}", count + growth * outer.count)
        shift = abs(growth).bit_length() - 1
        change = Shifted(left, "lsl", shift) if shift else left
        (self.sub if growth > 0 else self.add)(counter, counter, change)
        return counter

    # Text

    def text(self, instruction: Instruction) -> tuple[str, Sequence[str]]:
        return instruction.form.mnemonic, [self._operand(x) for x in instruction.printed]

    def _operand(self, operand: Operand | int) -> str:
        match operand:
            case Reg():
                return operand.home
            case View():
                return self._view(operand)
            case Mem(base, offset):
                return f"[{base.home}, #{offset}]" if offset else f"[{base.home}]"
            case int():
                return f"#{operand:#x}" if operand >= 1 << 16 else f"#{operand}"
            case Shifted(reg, how, count):
                return f"{reg.home}, {how} #{count}"
            case Label():
                return f"{gnu_label(operand)}b"
        raise TypeError(f"{type(self).__name__} has no operand like {operand!r}")

    @abstractmethod
    def _view(self, view: View) -> str: ...

    def _argument_note(self) -> str:
        return ", ".join(f"{reg.home} = {reg.name}" for reg in self.arguments)
