"""The vector units. A cell holds a digit, and a sum holds a column of 64 bits for each lane."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from ...asm.aarch64 import Aarch64, narrow, shaped
from ...asm.armv7 import Armv7, half
from ...asm.builder import Builder
from ...asm.ir import Bank, Form, Operand, Reg, View
from ...asm.memory import Words
from ...asm.x86 import X64
from ..scalar.machines import Aarch64Scalar, Armv7Scalar, X86Scalar
from .layout import Layout

Sum = tuple[Reg, ...]


class Unit(ABC):
    k: Builder
    bank: Bank
    features: tuple[str, ...]

    def __init__(self, k: Builder, layout: Layout) -> None:
        self.k = k
        self.layout = layout

    def emit(self, mnemonic: str, roles: str, *operands: Operand | int, note: object = "") -> None:
        self.k.emit(Form(mnemonic, roles, features=self.features), *operands, note=note)

    def new(self, name: str, mnemonic: str, *sources: Operand | int) -> Reg:
        reg = self.k.reg(name, self.bank)
        self.emit(mnemonic, "w" + "r" * len(sources), reg, *sources)
        return reg

    def arguments(self, names: str) -> list[Words]:
        k, layout = self.k, self.layout
        return [k.array(x, k.argument(x), layout.digits, layout.vector_bytes) for x in names]

    def scratch(self, name: str, count: int) -> Words:
        return self.k.scratch(name, count, self.layout.vector_bytes)

    def finish(self) -> None:
        """Leave the registers as the caller expects them."""
        return

    @abstractmethod
    def load(self, words: Words, at: int) -> Reg: ...

    @abstractmethod
    def store(self, words: Words, at: int, cells: Reg) -> None: ...

    @abstractmethod
    def constant(self, name: str, value: int) -> Reg: ...

    @abstractmethod
    def combine(self, op: str, x: Reg, y: Reg) -> Reg:
        """x op y in each cell. The op is add, sub, and, or mul, whose low 32 bits alone count."""


class Narrow(Unit):
    """A unit that multiplies 32 bits by 32."""

    block: ClassVar[int]
    """The columns that it has registers to work on at once."""

    @abstractmethod
    def accumulate(self, total: Sum | None, x: Reg, y: Reg | None = None) -> Sum:
        """total + x*y, or total + x."""

    @abstractmethod
    def carry(self, total: Sum | None, below: Sum) -> Sum:
        """total + below / B."""

    @abstractmethod
    def low(self, total: Sum) -> Reg:
        """Cells that hold at least the low 32 bits."""


class X86Unit(Unit):
    k: X64
    move: ClassVar[str]

    def load(self, words: Words, at: int) -> Reg:
        return self.new(words.name, self.move, words[at])

    def store(self, words: Words, at: int, cells: Reg) -> None:
        self.emit(self.move, "wr", words[at], cells)

    def finish(self) -> None:
        self.k.emit(Form("vzeroupper", "", writes=self.bank.registers, features=("avx",)))


class Ifma(X86Unit):
    move = "vmovdqu64"

    def __init__(self, k: X64, layout: Layout) -> None:
        super().__init__(k, layout)
        stem, more = ("zmm", ()) if layout.ways == 8 else ("ymm", ("avx2", "avx512vl"))
        self.bank = Bank("AVX-512", tuple(f"{stem}{i}" for i in (*range(16, 32), *range(16))))
        self.features = ("avx512f", *more)

    def constant(self, name: str, value: int) -> Reg:
        if value:
            return self.new(name, "vpbroadcastq", X86Scalar(self.k).copy(value, name))
        zero = self.k.reg(name, self.bank)
        self.emit("vpxord", "w--", zero, zero, zero)
        return zero

    def combine(self, op: str, x: Reg, y: Reg) -> Reg:
        return self.new(x.name, f"vp{op}q", x, y)

    def multiply_add(self, total: Reg, x: Reg, y: Reg, high: bool) -> None:
        form = Form(f"vpmadd52{'lh'[high]}uq", "xrr", features=(*self.features, "avx512ifma"))
        self.k.emit(form, total, x, y)


class Avx2(X86Unit, Narrow):
    move = "vmovdqu"
    bank = Bank("AVX", tuple(f"ymm{i}" for i in range(16)))
    features = ("avx", "avx2")
    block = 6

    def scratch(self, name: str, count: int) -> Words:
        return self.k.aligned_scratch(name, count, self.layout.vector_bytes)

    def constant(self, name: str, value: int) -> Reg:
        reg = self.k.reg(name, self.bank)
        self.emit("vmovq", "wr", View(reg, "xmm"), X86Scalar(self.k).copy(value, name))
        self.emit("vpbroadcastq", "wr", reg, View(reg, "xmm"))
        return reg

    def combine(self, op: str, x: Reg, y: Reg) -> Reg:
        return self.new(x.name, {"and": "vpand", "mul": "vpmuludq"}.get(op, f"vp{op}q"), x, y)

    def accumulate(self, total: Sum | None, x: Reg, y: Reg | None = None) -> Sum:
        term = self.combine("mul", x, y) if y else x
        return (self.combine("add", total[0], term) if total else term,)

    def carry(self, total: Sum | None, below: Sum) -> Sum:
        return self.accumulate(total, self.new("carry", "vpsrlq", below[0], self.layout.radix))

    def low(self, total: Sum) -> Reg:
        return total[0]


class Neon32(Narrow):
    k: Armv7
    bank = Armv7.quads
    features = ("neon",)
    block = 4

    def scratch(self, name: str, count: int) -> Words:
        return self.k.fork(super().scratch(name, count))

    def load(self, words: Words, at: int) -> Reg:
        reg = self.k.quad(words.name)
        self.k.vld1(reg, words, at)
        return reg

    def store(self, words: Words, at: int, cells: Reg) -> None:
        self.k.vst1(cells, words, at)

    def constant(self, name: str, value: int) -> Reg:
        return self.new(name, "vdup.32", Armv7Scalar(self.k).copy(value, name))

    def combine(self, op: str, x: Reg, y: Reg) -> Reg:
        return self.new(x.name, "vand" if op == "and" else f"v{op}.i32", x, y)

    def accumulate(self, total: Sum | None, x: Reg, y: Reg | None = None) -> Sum:
        halves = [[half(factor, i) for factor in (x, y) if factor] for i in (0, 1)]
        if not total:
            return tuple(self.new("sum", "vmull.u32" if y else "vmovl.u32", *h) for h in halves)
        for part, factors in zip(total, halves, strict=True):
            if y:
                self.k.vmlal(part, *factors)
            else:
                self.emit("vaddw.u32", "wrr", part, part, *factors)
        return total

    def carry(self, total: Sum | None, below: Sum) -> Sum:
        if not total:
            return tuple(self.new("sum", "vshr.u64", part, self.layout.radix) for part in below)
        for part, source in zip(total, below, strict=True):
            self.k.vsra(part, source, self.layout.radix)
        return total

    def low(self, total: Sum) -> Reg:
        reg = self.k.quad("low")
        for i, part in enumerate(total):
            self.k.vmovn(half(reg, i), part)
        return reg


class Neon64(Narrow):
    k: Aarch64
    bank = Aarch64.vectors
    features = ("asimd",)
    block = 6

    def _new(self, name: str, mnemonic: str, shape: str, *sources: Operand | int) -> Reg:
        reg = self.k.reg(name, self.bank)
        self.emit(mnemonic, "w" + "r" * len(sources), shaped(reg, shape), *sources)
        return reg

    def load(self, words: Words, at: int) -> Reg:
        return self._new(words.name, "ldr", "q", words[at])

    def store(self, words: Words, at: int, cells: Reg) -> None:
        self.emit("str", "rw", shaped(cells, "q"), words[at])

    def constant(self, name: str, value: int) -> Reg:
        return self._new(name, "dup", ".4s", narrow(Aarch64Scalar(self.k).copy(value, name)))

    def combine(self, op: str, x: Reg, y: Reg) -> Reg:
        shape = ".16b" if op == "and" else ".4s"
        return self._new(x.name, op, shape, shaped(x, shape), shaped(y, shape))

    def accumulate(self, total: Sum | None, x: Reg, y: Reg | None = None) -> Sum:
        result = []
        for i, (suffix, shape) in enumerate((("", ".2s"), ("2", ".4s"))):
            factors = [shaped(factor, shape) for factor in (x, y) if factor]
            if not total:
                result.append(
                    self._new("sum", ("umull" if y else "uxtl") + suffix, ".2d", *factors)
                )
            elif y:
                self.emit(f"umlal{suffix}", "xrr", shaped(total[i], ".2d"), *factors)
            else:
                self.emit(f"uaddw{suffix}", "wrr", *[shaped(total[i], ".2d")] * 2, *factors)
        return total or tuple(result)

    def carry(self, total: Sum | None, below: Sum) -> Sum:
        sources, radix = [shaped(part, ".2d") for part in below], self.layout.radix
        if not total:
            return tuple(self._new("sum", "ushr", ".2d", source, radix) for source in sources)
        for part, source in zip(total, sources, strict=True):
            self.emit("usra", "xrr", shaped(part, ".2d"), source, radix)
        return total

    def low(self, total: Sum) -> Reg:
        return self._new("low", "uzp1", ".4s", *(shaped(part, ".4s") for part in total))
