"""Cascade operand scanning, after Seo, Liu, Großschädl, Choi and Kim: rows and their carries.

With B = 2^32, a window is an even number w of 64-bit columns, worth the sum of c[j] * B^j. Column
j shares a register with column j + w/2, so the next column up is the same lane of the next
register. A cascade leaves each column at most 2B - 2, and a row adds at most (B - 1)^2. That
makes B^2 - 1: there is no slack, and every row needs a cascade of its own.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from ..asm.armv7 import Armv7, half, high, lane, low
from ..asm.ir import Reg, View
from ..asm.memory import Words

Strip = list[View]
"""Words paired as the window's columns are: D register j holds words j and j + w/2."""

SETTINGS = {"carry": ("vsra", "vtrn"), "tile": (8, 4, 2)}
STREAMS = ("product", "carry", "quotient", "memory")


def load_strip(k: Armv7, words: Words) -> Strip:
    """Load up to eight words through a pointer of their own."""
    words, pairs = k.fork(words), len(words) // 2
    quads = [k.quad(words.name, k.lower_quads) for _ in range(0, pairs, 2)]
    with k.stream("memory"):
        if pairs == 4:
            k.vld1(quads[0], words, 0)
            k.vld1(quads[1], words, 4)
            k.vtrn(*quads, note="pair word j with word j+4")
            return [half(quads[j % 2], j // 2) for j in range(4)]
        for j in range(len(words)):
            k.vld1(lane(quads[j % pairs // 2], j % pairs % 2 * 2 + j // pairs), words, j)
    return [half(quads[j // 2], j % 2) for j in range(pairs)]


def load_columns(k: Armv7, words: Words, at: int) -> Reg:
    """Two words, each widened to a column."""
    columns = k.quad(words.name, k.lower_quads)
    with k.stream("memory"):
        k.vld1(low(columns), words, at)
        k.vmovl(columns, low(columns))
    return columns


class Window(ABC):
    """The columns are in `x`. After an even number of rows they are in the same registers again."""

    def __init__(self, k: Armv7, width: int) -> None:
        self.k = k
        self.x = [k.quad("columns", k.upper_quads) for _ in range(width // 2)]
        self.spare = [k.quad("columns", k.upper_quads) for _ in range(width // 2)]
        self._empty = True

    @staticmethod
    def of(k: Armv7, width: int) -> Window:
        """A window of zeros, with the carry form that the template asks for."""
        return (_Vsra if k.settings["carry"] == "vsra" else _Vtrn)(k, width)

    def fill(self, words: Words) -> None:
        for columns, pair in zip(self.x, load_strip(self.k, words), strict=True):
            self.k.vmovl(columns, pair)
        self._empty = False

    def row(self, strip: Strip, scalar: View, note: object) -> None:
        k = self.k
        with k.stream("product"):
            for columns, pair in zip(self.x, strip, strict=True):
                (k.vmull if self._empty else k.vmlal)(columns, pair, scalar, note=note)
                note = ""
        self._empty = False

    @property
    def lowest_word(self) -> View:
        return lane(self.x[0], 0)

    def settle(self) -> View:
        """Move every high half up a column, and return the one that leaves the top.

        The lowest column is left below B, so that it alone has room for one more word.
        """
        with self.k.stream("carry"):
            return self._settle()

    def shift(self, top: View | None) -> None:
        """Move every high half up a column and the window up a word. `top` enters at the top."""
        with self.k.stream("carry"):
            self._shift(top)
        self.x, self.spare = self.spare, self.x

    def align(self, t: Words, carry: Reg | None = None) -> None:
        """(carry, t) = the window + carry. Without a carry, none must go out."""
        k, below = self.k, carry
        k.say(f"{t} = the window, its carries rippled")
        for j, column in enumerate([*map(low, self.x), *map(high, self.x)]):
            word, above = k.reg("word"), k.reg("above")
            k.vmov_out(word, above, column)
            if below:
                (k.adcs if j > (not carry) else k.adds)(word, word, below)
            k.str_(word, t[j])
            below = above
        if carry:
            k.adc(carry, above, 0)

    @abstractmethod
    def _settle(self) -> View: ...

    @abstractmethod
    def _shift(self, top: View | None) -> None:
        """Leave the shifted window in `spare`."""


class _Vsra(Window):
    """Mask the low halves into fresh registers, then shift and accumulate the high halves."""

    def __init__(self, k: Armv7, width: int) -> None:
        super().__init__(k, width)
        self.mask = k.quad("mask", k.lower_quads)
        k.vmov_constant(self.mask, 0xFFFFFFFF)

    def _settle(self) -> View:
        k, old, new = self.k, self.x, self.spare
        for target, source in zip(new, old, strict=True):
            k.vand(target, source, self.mask)
        k.vsra(high(new[0]), low(old[-1]), 32)
        for target, source in zip(new[1:], old, strict=False):
            k.vsra(target, source, 32)
        k.vshr(high(old[-1]), high(old[-1]), 32, note="top, where the next shift wants it")
        self.x, self.spare = new, old
        return high(old[-1])

    def _shift(self, top: View | None) -> None:
        k, old, new = self.k, self.x, self.spare
        for target, source in zip(new, old[1:], strict=False):
            k.vand(target, source, self.mask)
        k.vand(low(new[-1]), high(old[0]), low(self.mask))
        if top is None:
            k.vmov_constant(high(new[-1]), 0)
        elif top != high(new[-1]):
            k.vmov(high(new[-1]), top)
        for target, source in zip(new, old, strict=True):
            k.vsra(target, source, 32)


class _Vtrn(Window):
    """The authors' form: transposing with zeros cuts a register into its low and high halves."""

    def _cut(self, highs: list[Reg]) -> None:
        for columns, zeros in zip(self.x, highs, strict=True):
            self.k.vmov_constant(zeros, 0)
            self.k.vtrn(columns, zeros)

    def _settle(self) -> View:
        k = self.k
        highs = [*self.spare[:-1], k.quad("top", k.lower_quads)]
        self._cut(highs)
        for columns, carries in zip(self.x[1:], highs, strict=False):
            k.vadd(columns, columns, carries)
        k.vadd(high(self.x[0]), high(self.x[0]), low(highs[-1]))
        return high(highs[-1])

    def _shift(self, top: View | None) -> None:
        k, highs = self.k, self.spare
        self._cut(highs)
        for carries, columns in zip(highs, self.x[1:], strict=False):
            k.vadd(carries, carries, columns)
        k.vadd(low(highs[-1]), low(highs[-1]), high(self.x[0]))
        if top:
            k.vadd(high(highs[-1]), high(highs[-1]), top)
