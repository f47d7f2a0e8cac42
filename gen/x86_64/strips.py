"""Long products and reductions, a strip at a time.

A strip is up to eight words of one factor. It sweeps along the other factor with its part of the
sum in registers, so that a row of eight products loads and stores just one word of the sum.
"""

from __future__ import annotations

from ..asm.ir import Mem
from ..asm.memory import Words
from ..asm.x86 import X64
from .rows import Multiplier, Window

WIDTH = 8
"""With three registers for a product and four for pointers, this fills all fifteen."""


def multiply(rows: Multiplier, t: Words, a: Words, b: Words) -> None:
    """t = a*b."""
    k = rows.k
    t, cleared = _begin(k, t, len(a), len(b))
    for strip in k.chunks(len(a), WIDTH, a, t):
        x = _strip(k, a, strip)
        k.say(f"{t.name} += {x} * {b.name}")
        window = _sweep(rows, [], x, b, t.part(strip.start), cleared or strip.start > 0)
        store(k, t.part(strip.start + len(b)), window)


def square(rows: Multiplier, t: Words, a: Words) -> None:
    """t = a^2, as twice the products a[i]*a[j] with i < j, plus the squares."""
    k, n = rows.k, len(a)
    before_last = max(n // WIDTH - 1, 0)
    t, cleared = _begin(k, t, before_last * WIDTH, n)
    if not cleared:
        k.mov(t[0], 0)
    for i in k.repeat(before_last, (a, WIDTH), (t, 2 * WIDTH)):
        _square_strip(rows, t, a, i * WIDTH, cleared or i > 0)
    for first in range(before_last * WIDTH, n, WIDTH):
        _square_strip(rows, t, a, first, first > 0)
    k.mov(t[2 * n - 1], 0)

    k.say(f"{t.name} = 2{t.name} + the squares of {a.name}'s words")
    if not _loops(k, n):
        rows.double_and_add_squares(t, a, None)
        return
    carry = k.zero("carry")
    for i in k.repeat(n // WIDTH, (a, WIDTH), (t, 2 * WIDTH)):
        rows.double_and_add_squares(t.part(2 * WIDTH * i), a.part(WIDTH * i, WIDTH), carry)
    if rest := n % WIDTH:
        rows.double_and_add_squares(t.part(2 * (n - rest)), a.part(n - rest), carry)


def accumulate(rows: Multiplier, t: Words, a: Words, b: Words) -> Mem:
    """t += a*b, over len(a) + len(b) words. Returns the carry out of them."""
    k = rows.k
    t, carry = k.fork(t), _Carry(k, len(a))
    for strip in k.chunks(len(a), WIDTH, a, t):
        x = _strip(k, a, strip)
        k.say(f"{t.name} += {x} * {b.name}")
        window = _sweep(rows, [], x, b, t.part(strip.start), True)
        carry.add(t.part(strip.start + len(b)), window)
    return carry.slot


def reduce(rows: Multiplier, t: Words, m: Words, n0: Mem, quotient: Words, steps: int) -> Mem:
    """t += Q*m, for the Q of `steps` words that zeroes as many of t, which are not stored.

    Returns the carry out of t's first steps + len(m) words. `quotient` is room for one strip of Q.
    """
    k = rows.k
    t, carry = k.fork(t), _Carry(k, steps)
    for strip in k.chunks(steps, WIDTH, t):
        width = len(strip)
        q, low = quotient.part(0, width), t.part(strip.start, width)
        k.say(f"find the {width} words of q that clear {low}")
        window = [k.copy("t", word) for word in low]
        k.seek(m, 0)
        for digit in q:
            y = rows.factor(window[0])
            k.imul(y, n0)
            if width < len(m):
                k.mov(digit, y)
            window = rows.row(window, list(m.part(0, width)), y, None, None)
        if width < len(m):
            k.say(f"{t.name} += q * {m.part(width)}")
            window = _sweep(rows, window, q, m.part(width), t.part(strip.stop), True)
        carry.add(t.part(strip.start + len(m)), window)
    return carry.slot


def store(k: X64, t: Words, window: Window) -> None:
    for place, word in zip(t, window, strict=False):
        k.mov(place, word)


class _Carry:
    """The bit that each strip's top words leave for the next strip's."""

    def __init__(self, k: X64, words: int) -> None:
        self.k = k
        self.slot = k.slot("carry")
        self.started = _loops(k, words)
        if self.started:
            k.mov(self.slot, 0)

    def add(self, t: Words, window: Window) -> None:
        k = self.k
        if self.started:
            k.neg(k.copy("carry", self.slot), note="CF = carry")
        for j, word in enumerate(window):
            (k.adc if j or self.started else k.add)(word, t[j])
            k.mov(t[j], word)
        k.mov(self.slot, k.carry_flag())
        self.started = True


def _loops(k: X64, words: int) -> bool:
    return k.looped and words >= 2 * WIDTH


def _begin(k: X64, t: Words, strip_words: int, count: int) -> tuple[Words, bool]:
    """Fork t. In a loop the first strip adds to t like the others, so clear what it will read."""
    t = k.fork(t)
    if _loops(k, strip_words):
        k.say(f"{t.part(0, count)} = 0")
        zero = k.zero("zero")
        for run in k.chunks(count, 4 * WIDTH, t):
            store(k, t.part(run.start), [zero] * len(run))
    return t, _loops(k, strip_words)


def _strip(k: X64, a: Words, strip: range) -> Words:
    k.seek(a, strip.start)  # every product names one of these words: keep their offsets short
    return a.part(strip.start, len(strip))


def _widen(k: X64, window: Window, width: int) -> Window:
    return [*window, *(k.zero("t") for _ in range(len(window), width))]


def _rows(
    rows: Multiplier, window: Window, x: Words, y: Words, t: Words, adding: bool, run: range
) -> Window:
    for j in run:
        window = rows.row(window, list(x), rows.factor(y[j]), t[j] if adding else None, t[j])
    return window


def _sweep(rows: Multiplier, window: Window, x: Words, y: Words, t: Words, adding: bool) -> Window:
    """(window, t) = window + x*y, plus t if `adding`, over len(y) words of t."""
    k = rows.k
    period = WIDTH - WIDTH % len(x)  # whole turns of the window
    if k.looped and len(y) >= 2 * period:
        window = _widen(k, window, len(x))
    for run in k.chunks(len(y), period, y, t):
        window = _rows(rows, window, x, y, t, adding, run)
    return window


def _square_strip(rows: Multiplier, t: Words, a: Words, first: int, adding: bool) -> None:
    """Add the products of each word in the strip at `first` with every later word of a."""
    k = rows.k
    x = _strip(k, a, range(first, min(first + WIDTH, len(a))))
    y, t = a.part(first), t.part(2 * first)
    k.say(f"{t.name} += each of {x} times the words above it")
    window: Window = []
    for j in range(1, len(x)):
        window = _rows(rows, window, x.part(0, j), y, t, adding, range(j, j + 1))

    blocks = max(len(y) // WIDTH - 1, 0)
    if k.looped and blocks:
        window = _widen(k, window, WIDTH)
        y, t = k.fork(y, WIDTH), k.fork(t, WIDTH)
    for j in k.repeat(blocks, (y, WIDTH), (t, WIDTH), growth=-1):
        window = _rows(rows, window, x, y, t, adding, range(WIDTH * (j + 1), WIDTH * (j + 2)))
    window = _rows(rows, window, x, y, t, adding, range(WIDTH * (blocks + 1), len(y)))
    store(k, t.part(len(y)), window)
