"""Coarsely integrated cascade operand scanning: rows of product and reduction take turns."""

from __future__ import annotations

from ..asm.armv7 import Armv7, half, high, lane, low
from ..asm.ir import Reg, View
from ..asm.memory import Words
from .cascade import Strip, Window, load_columns, load_strip
from .ending import subtract_modulus


def multiply(k: Armv7) -> None:
    """For each strip A of w words of a, t = (t + A*b + Q*m) / B^w, which stays below b + m."""
    n, tile = k.bits // 32, int(k.settings["tile"])
    r = k.park(k.array_argument("r", n))
    a, b, m = (k.array_argument(name, n) for name in "abm")
    n0 = k.quad("n0", k.lower_quads)
    k.vdup(low(n0), k.argument("n0"))
    m = k.park(m)
    t, q = k.scratch("t", n), k.scratch("q", tile if tile < n else 0)
    cleared = k.looped and n >= 2 * tile
    if cleared:  # so that the first strip can add to t like the others
        k.fill_with_zeros(t)
    top = k.constant("top", 0)
    for run in k.chunks(n, tile, a):
        x = a.part(run.start, len(run))
        k.say(f"t = (t + {x} * b + q*m) / 2^{32 * len(run)}")
        sweep = _Sweep(k, x, b, t, cleared or run.start > 0)
        sweep.find_quotient(m, low(n0), q.part(0, len(run)) if len(run) < n else None)
        if len(run) < n:
            sweep.apply_quotient(m, q.part(0, len(run)))
        sweep.window.align(t.part(n - len(run)), top)
    subtract_modulus(k, r, t, top, m)


class _Sweep:
    """One strip of a, on its way along b. Rows come in pairs, which share their loads."""

    def __init__(self, k: Armv7, x: Words, b: Words, t: Words, adding: bool) -> None:
        self.k, self.width, self.t = k, len(x), t
        self.strip = load_strip(k, x)
        self.window = Window.of(k, len(x))
        self.b = k.fork(b)
        self.addends = k.fork(t) if adding else None

    def find_quotient(self, m: Words, n0: View, q: Words | None) -> None:
        """The first w rows. Each chooses the word of q that makes the lowest column's word zero."""
        k, window = self.k, self.window
        modulus = load_strip(k, m.part(0, self.width))
        q = q and k.fork(q)
        for first in range(0, self.width, 2):
            scalars, addends = self._load(first)
            for i in range(2):
                top = self._product_row(first, i, scalars, addends)
                with k.stream("quotient"):
                    k.vmul(high(scalars), low(window.x[0]), n0, note=f"q[{first + i}]")
                if q:
                    with k.stream("memory"):
                        k.vst1(lane(scalars, 2), q, first + i)
                window.row(modulus, lane(scalars, 2), f"m * q[{first + i}]")
                window.shift(top)

    def apply_quotient(self, m: Words, q: Words) -> None:
        """The other rows. Now q is a strip as well, and each row finishes a word of t."""
        k, width = self.k, self.width
        quotient = load_strip(k, q)
        m, out = k.fork(m, width), k.fork(self.t)
        streams = [self.b, m, out, *([self.addends] if self.addends else [])]
        for run in k.chunks(len(m) - width, 4, *streams):
            for first in run[::2]:
                self._two_rows(width + first, quotient, m, out)

    def _two_rows(self, first: int, quotient: Strip, m: Words, out: Words) -> None:
        k = self.k
        scalars, addends = self._load(first)
        with k.stream("memory"):
            k.vld1(high(scalars), m, first)
        for i in range(2):
            top = self._product_row(first, i, scalars, addends)
            self.window.row(quotient, lane(scalars, 2 + i), f"q * {m[first + i]}")
            with k.stream("memory"):
                k.vst1(self.window.lowest_word, out, first + i - self.width)
            self.window.shift(top)

    def _load(self, first: int) -> tuple[Reg, Reg | None]:
        scalars = self.k.quad("scalars", self.k.lower_quads)
        with self.k.stream("memory"):
            self.k.vld1(low(scalars), self.b, first)
        return scalars, load_columns(self.k, self.addends, first) if self.addends else None

    def _product_row(self, first: int, i: int, scalars: Reg, addends: Reg | None) -> View:
        k, window = self.k, self.window
        window.row(self.strip, lane(scalars, i), f"a * {self.b[first + i]}")
        top = window.settle()
        if addends:
            with k.stream("carry"):
                k.vadd(low(window.x[0]), low(window.x[0]), half(addends, i), note="+ the old t")
        return top
