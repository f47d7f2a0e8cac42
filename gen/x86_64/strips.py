"""Long products and reductions, a strip at a time.

A strip is a few words of one factor. It sweeps along the other factor with its part of the sum
in registers, so that a whole row of products loads and stores just one word of the sum.
"""

from __future__ import annotations

from ..asm.ir import Mem
from ..asm.memory import Words
from .rows import Multiplier, Window


def product(rows: Multiplier, t: Words, a: Words, b: Words | None) -> None:
    """t = a*b, or a^2 if there is no b."""
    if b:
        _multiply(rows, t, a, b)
    else:
        _square(rows, t, a)


def accumulate(rows: Multiplier, t: Words, a: Words, b: Words) -> Mem:
    """t += a*b, over len(a) + len(b) words. Returns the carry out of them."""
    k = rows.k
    t, (carry, cleared) = k.fork(t), _carry(rows, len(a))
    for strip in k.chunks(len(a), rows.width, a, t):
        x = _strip(rows, a, strip)
        k.say(f"{t.name} += {x} * {b.name}")
        window = _sweep(rows, [], x, b, t.part(strip.start), True)
        rows.add_window(t.part(strip.start + len(b)), window, carry, cleared or strip.start > 0)
    return carry


def reduce(rows: Multiplier, t: Words, m: Words, n0: Mem, quotient: Words, steps: int) -> Mem:
    """t += Q*m, for the Q of `steps` words that zeroes as many of t, which are not stored.

    Returns the carry out of t's first steps + len(m) words. `quotient` is room for one strip of Q.
    """
    k = rows.k
    t, (carry, cleared) = k.fork(t), _carry(rows, steps)
    for strip in k.chunks(steps, rows.width, t):
        width = len(strip)
        q, low = quotient.part(0, width), t.part(strip.start, width)
        window = find_quotient(rows, low, m, n0, q if width < len(m) else None)
        if width < len(m):
            k.say(f"{t.name} += q * {m.part(width)}")
            window = _sweep(rows, window, q, m.part(width), t.part(strip.stop), True)
        rows.add_window(t.part(strip.start + len(m)), window, carry, cleared or strip.start > 0)
    return carry


def find_quotient(rows: Multiplier, t: Words, m: Words, n0: Mem, q: Words | None) -> Window:
    """(t + q*m) / W^n, for the n words of t, as many of m, and the q that makes it exact."""
    rows.k.say(f"find the {len(t)} words of q that clear {t}")
    window = list(map(rows.load, t))
    rows.k.seek(m, 0)
    for i in range(len(t)):
        y = rows.quotient(window[0], n0)
        if q:
            rows.store(q[i], y)
        window = rows.row(window, list(m.part(0, len(t))), y, None, None)
    return window


def _multiply(rows: Multiplier, t: Words, a: Words, b: Words) -> None:
    """The first strip has nothing to add to, so it stays out of the loop."""
    k, t, first = rows.k, rows.k.fork(t), min(len(a), rows.width)
    _multiply_strip(rows, t, a, b, range(first))
    for run in k.chunks(len(a) - first, rows.width, a, t):
        _multiply_strip(rows, t, a, b, range(first + run.start, first + run.stop))


def _multiply_strip(rows: Multiplier, t: Words, a: Words, b: Words, strip: range) -> None:
    x = _strip(rows, a, strip)
    rows.k.say(f"{t.name} {'+=' if strip.start else '='} {x} * {b.name}")
    window = _sweep(rows, [], x, b, t.part(strip.start), adding=strip.start > 0)
    _store(rows, t.part(strip.start + len(b)), window)


def _square(rows: Multiplier, t: Words, a: Words) -> None:
    """Twice the products a[i]*a[j] with i < j, plus the squares.

    Neither the first strip, with nothing to add to, nor the last full one, with no block to
    sweep, can share the others' loop.
    """
    k, n, width = rows.k, len(a), rows.width
    t, between = k.fork(t), max(n // width - 2, 0)
    rows.store(t[0], rows.zero("zero"))
    _square_strip(rows, t, a, 0, growth=0)
    for i in k.repeat(between, (a, width), (t, 2 * width)):
        _square_strip(rows, t, a, (i + 1) * width, growth=-_loops(rows, between * width))
    for first in range((between + 1) * width, n, width):
        _square_strip(rows, t, a, first, growth=0)
    rows.store(t[2 * n - 1], rows.zero("zero"))

    k.say(f"{t.name} = 2{t.name} + the squares of {a.name}'s words")
    if not k.looped or n <= 4 * width:
        rows.double_and_add_squares(t, a, None)
        return
    carry = rows.zero("carry") if rows.carries else None
    for i in k.repeat(n // width, (a, width), (t, 2 * width)):
        rows.double_and_add_squares(t.part(2 * width * i), a.part(width * i, width), carry)
    if rest := n % width:
        rows.double_and_add_squares(t.part(2 * (n - rest)), a.part(n - rest), carry)


def _square_strip(rows: Multiplier, t: Words, a: Words, first: int, growth: int) -> None:
    """Add the products of each word in the strip at `first` with every later word of a.

    `growth` is -1 inside a loop over strips, where each has a block less to sweep than the last.
    """
    k, width = rows.k, rows.width
    x = _strip(rows, a, range(first, min(first + width, len(a))))
    y, t, adding = a.part(first), t.part(2 * first), first > 0
    k.say(f"{t.name} += each of {x} times the words above it")
    window: Window = []
    for j in range(1, len(x)):
        window = _rows(rows, window, x.part(0, j), y, t, adding, range(j, j + 1))

    blocks = max(len(y) // width - 1, 0)
    if k.looped and blocks:
        window = _widen(rows, window, width)
        y, t = k.fork(y, width), k.fork(t, width)
    for j in k.repeat(blocks, (y, width), (t, width), growth=growth):
        window = _rows(rows, window, x, y, t, adding, range(width * (j + 1), width * (j + 2)))
    window = _rows(rows, window, x, y, t, adding, range(width * (blocks + 1), len(y)))
    _store(rows, t.part(len(y)), window)


def _sweep(rows: Multiplier, window: Window, x: Words, y: Words, t: Words, adding: bool) -> Window:
    """(window, t) = window + x*y, plus t if `adding`, over len(y) words of t."""
    period = rows.width - rows.width % len(x)  # whole turns of the window
    if rows.k.looped and len(y) >= 2 * period:
        window = _widen(rows, window, len(x))
    for run in rows.k.chunks(len(y), period, y, t):
        window = _rows(rows, window, x, y, t, adding, run)
    return window


def _rows(
    rows: Multiplier, window: Window, x: Words, y: Words, t: Words, adding: bool, run: range
) -> Window:
    for j in run:
        window = rows.row(window, list(x), rows.factor(y[j]), t[j] if adding else None, t[j])
    return window


def _loops(rows: Multiplier, words: int) -> bool:
    """Whether strips over this many words run in a loop."""
    return rows.k.looped and words >= 2 * rows.width


def _carry(rows: Multiplier, strip_words: int) -> tuple[Mem, bool]:
    """Room for the bit that each strip leaves to the next. If the first will read it, clear it."""
    slot = rows.k.slot("carry")
    if cleared := rows.carries and _loops(rows, strip_words):
        rows.k.mov(slot, 0)
    return slot, cleared


def _strip(rows: Multiplier, a: Words, strip: range) -> Words:
    rows.k.seek(a, strip.start)  # every product names one of these words: keep their offsets short
    return a.part(strip.start, len(strip))


def _widen(rows: Multiplier, window: Window, width: int) -> Window:
    return [*window, *(rows.zero("t") for _ in range(len(window), width))]


def _store(rows: Multiplier, t: Words, window: Window) -> None:
    for place, word in zip(t, window, strict=False):
        rows.store(place, word)
