"""The three loop orders of Martins and Sousa, on whole 32-bit words.

All leave T = (a*b + Q*m) / R in n + 1 words. With W = 2^32 every step fits its lane:
(W - 1)^2 + 2(W - 1) = W^2 - 1.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..asm.ir import Reg
from ..asm.memory import Words
from .lanes import Array, Lanes, Wide

_RUN = 8


class _Pass:
    def __init__(self, lanes: Lanes, a: Array, b: Array, m: Array, n0: Array) -> None:
        self.lanes, self.k, self.n = lanes, lanes.k, lanes.k.bits // 32
        self.a, self.b, self.m = a, b, m
        self.largest = lanes.hold(lanes.constant("W - 1", 0xFFFFFFFF, factor=True))
        self.n0 = lanes.hold(lanes.factor(n0(), 0))

    def split(self, total: Wide) -> Reg:
        """Take the low word, and leave the carry."""
        word = self.lanes.low_word(total, self.largest)
        self.lanes.shift_out(total, 32)
        return word

    def each(self, count: int, *arrays: Words) -> Iterator[int]:
        for run in self.k.chunks(count, _RUN, *arrays):
            yield from run

    def streams(self, t: Words) -> tuple[Words, Words]:
        """t to read, and t to write."""
        source = self.k.fork(t)
        return source, self.lanes.cursor(source, 0)

    def clear(self, t: Words) -> None:
        self.k.say("t = 0")
        zero = self.lanes.zero("zero")[0]
        for j in self.each(len(t), t):
            self.lanes.store(t, j, zero)

    def quotient(self, total: Wide, m: Words) -> Reg:
        """Add the multiple q of m[0] that clears the low word, drop that word, and return q."""
        q = self.lanes.quotient(total, self.n0)
        self.lanes.multiply_add(total, q, self.lanes.factor(m, 0), spent=True)
        self.lanes.shift_out(total, 32)
        return q

    def add_row(self, to: Words, t: Words, x: Reg, y: Words, carry: Wide) -> None:
        """(carry, to) = t + x*y + carry, over the length of y."""
        lanes = self.lanes
        for j in self.each(len(y), to, t, y):
            lanes.step(carry, x, lanes.factor(y, j), lanes.fetch(t, j))
            lanes.store(to, j, self.split(carry))

    def product_row(self, to: Words, t: Words, a: Words, i: int) -> Wide:
        self.k.say(f"t += {a[i]} * b")
        carry = self.lanes.zero("carry")
        self.add_row(to, t, self.lanes.factor(a, i), self.b(), carry)
        return carry

    def reduction_row(self, to: Words, t: Words) -> Wide:
        """(carry, to) = (t + q*m) / W, over n words of t."""
        self.k.say("t += q * m, which clears a word")
        m, carry = self.m(), self.lanes.zero("carry")
        self.lanes.add_word(carry, self.lanes.fetch(t, 0))
        self.add_row(to, t.part(1), self.quotient(carry, m), m.part(1), carry)
        return carry


def _sos(p: _Pass, scratch: Array) -> int:
    """The whole product, and then the reduction."""
    lanes, k, n = p.lanes, p.k, p.n
    p.clear(scratch().part(0, n))
    a, t = p.a(), scratch()
    for i in k.repeat(n, (a, 1), (t, 1)):
        source, to = p.streams(t.part(i))
        lanes.store(to, n, p.split(p.product_row(to, source, a, i)))

    top, t = lanes.zero("top"), scratch()
    for i in k.repeat(n, (t, 1)):
        source, to = p.streams(t.part(i))
        lanes.add_word(top, p.split(p.reduction_row(to.part(1), source)))
        lanes.add_word(top, lanes.fetch(source, n))
        lanes.store(to, n, p.split(top))
    lanes.store(t, 2 * n, p.split(top))
    return n


def _fios2(p: _Pass, scratch: Array) -> int:
    """A row of the product and a row of the reduction in turn."""
    lanes, n = p.lanes, p.n
    p.clear(scratch().part(0, n + 1))
    a, t = p.a(), scratch()
    for i in p.k.repeat(n, (a, 1)):
        source, to = p.streams(t)
        top = p.product_row(to, source, a, i)
        lanes.add_word(top, lanes.fetch(source, n))
        source, to = p.streams(t)
        lanes.add_word(top, p.split(p.reduction_row(to, source)))
        for j in n - 1, n:
            lanes.store(to, j, p.split(top))
    return 0


def _fios(p: _Pass, scratch: Array) -> int:
    """Both rows in one loop, each with a carry of its own."""
    lanes, k, n = p.lanes, p.k, p.n
    p.clear(scratch().part(0, n + 1))
    a, t = p.a(), scratch()
    for i in k.repeat(n, (a, 1)):
        k.say(f"t = (t + {a[i]} * b + q * m) / W")
        x, b, m = lanes.factor(a, i), p.b(), p.m()
        source, to = p.streams(t)
        product, reduction = lanes.zero("product"), lanes.zero("reduction")
        lanes.step(product, x, lanes.factor(b, 0), lanes.fetch(source, 0))
        lanes.add_word(reduction, p.split(product))
        q = p.quotient(reduction, m)
        for j in p.each(n - 1, to, source, b, m):
            lanes.step(product, x, lanes.factor(b, j + 1), lanes.fetch(source, j + 1))
            lanes.step(reduction, q, lanes.factor(m, j + 1), p.split(product))
            lanes.store(to, j, p.split(reduction))
        lanes.add_word(product, p.split(reduction))
        lanes.add_word(product, lanes.fetch(source, n))
        for j in n - 1, n:
            lanes.store(to, j, p.split(product))
    return 0


ORDERS: dict[str, Callable[[_Pass, Array], int]] = {"sos": _sos, "fios": _fios, "fios2": _fios2}
"""Each returns the index at which it left T."""


def montgomery(
    lanes: Lanes, order: str, r: Array, a: Array, b: Array, m: Array, n0: Array, full: bool
) -> None:
    n = lanes.k.bits // 32
    t = lanes.scratch("t", 2 * n + 1)
    for _ in lanes.passes():
        p = _Pass(lanes, a, b, m, n0)
        first = ORDERS[order](p, t)
        if full:
            _subtract(p, r, t, first)
        else:
            lanes.k.say("r = T")
            to, result = r(), t().part(first)
            for j in p.each(n, to, result):
                lanes.put(to, j, lanes.fetch(result, j))


def _subtract(p: _Pass, r: Array, t: Array, first: int) -> None:
    """r = T - m, or T if that is negative. The difference goes in the words of t that T leaves."""
    lanes, n = p.lanes, p.n

    def parts() -> tuple[Words, Words]:
        return t().part(first).named("T"), t().part(0 if first else n + 1).named("T - m")

    p.k.say("T - m = T + (R - 1 - m) + 1 - R")
    (result, difference), m, carry = parts(), p.m(), lanes.zero("carry")
    lanes.add_word(carry, lanes.constant("one", 1, factor=True))
    for j in p.each(n, result, difference, m):
        complement = lanes.vector("complement")
        lanes.subtract(complement, p.largest, lanes.factor(m, j))
        lanes.add_word(carry, complement)
        lanes.add_word(carry, lanes.fetch(result, j))
        lanes.store(difference, j, p.split(carry))
    lanes.add_word(carry, lanes.fetch(result, n))
    below = p.split(carry)
    lanes.subtract(below, below, lanes.constant("one", 1, factor=True))

    p.k.say("r = T - m, or T if that borrowed")
    (result, difference), to = parts(), r()
    for j in p.each(n, result, difference, to):
        word = lanes.fetch(difference, j)
        lanes.blend(word, lanes.fetch(result, j), below)
        lanes.put(to, j, word)
