"""One product on two lanes, after Bos, Montgomery, Shumow and Zaverucha.

One lane sums a*b into d and the other Q*m into e. Q is chosen so that the two drop equal low
words, so a*b/R = d - e modulo m. With B = 2^32, a step fits its lane:
(B - 1)^2 + 2(B - 1) = B^2 - 1. There is no shortcut for a square.

Words have 32 bits here, on x86-64 too.
"""

from __future__ import annotations

from dataclasses import replace

from ..asm.ir import Mem, Reg
from ..asm.memory import Words
from ..asm.x86 import X86, dword

_STEPS = 16
_SWAP_LANES = 0b01_00_11_10


def multiply(k: X86) -> None:
    n = k.bits // 32
    r, a, b, m = (k.array_argument(name, n, 4) for name in "rabm")
    n0 = k.reg("n0", k.vector)
    k.movd(n0, dword(k.argument("n0")))
    cells = k.aligned_scratch("cells", 2 * n, 16)
    _pair_up(k, cells, b, m)

    mask = k.reg("mask", k.vector)
    ones = k.reg("ones")
    k.mov(dword(ones), 0xFFFFFFFF)
    k.movd(mask, dword(ones))
    k.punpcklqdq(mask, mask, note="the low word of each lane")
    for j in k.repeat(n, (a, 1)):
        k.say(f"(d, e) = ((d, e) + ({a[j]}, q) * (b, m)) / 2^32")
        _row(k, k.fork(cells) if k.looped else cells, a[j], n0, mask)
    _subtract_lanes(k, r, cells)


def _lanes(cells: Words, names: str, i: int) -> Mem:
    """Word i has 32 bytes: a lane each for b, m, d and e. Two names make a vector, one a word."""
    place = replace(cells.sized(32), name=names if len(names) == 1 else f"({', '.join(names)})")[i]
    offset = place.offset + 8 * "bmde".index(names)
    return replace(place, offset=offset, size=4 if len(names) == 1 else 16)


def _pair_up(k: X86, cells: Words, b: Words, m: Words) -> None:
    k.say("pair each word of b with that of m; d = e = 0")
    zeros = k.reg("zeros", k.vector)
    k.clear(zeros)
    for run in k.chunks(len(b), 4, cells.sized(32), b, m):
        for i in run:
            pair, second = k.reg("pair", k.vector), k.reg("second", k.vector)
            k.movd(pair, b[i])
            k.movd(second, m[i])
            k.punpcklqdq(pair, second)
            k.movdqa(_lanes(cells, "bm", i), pair)
            k.movdqa(_lanes(cells, "de", i), zeros)
    k.seek(cells, 0)


def _row(k: X86, cells: Words, a: Mem, n0: Reg, mask: Reg) -> None:
    factors, q, sums = (k.reg(name, k.vector) for name in ("factors", "q", "sums"))

    def terms(i: int, into: Reg) -> None:
        k.movdqa(into, factors)
        k.pmuludq(into, _lanes(cells, "bm", i))
        k.paddq(into, _lanes(cells, "de", i))

    k.movd(factors, a)
    terms(0, sums)
    k.pshufd(q, sums, _SWAP_LANES)
    k.psubq(q, sums, note="e - (d + a*b)")
    k.pmuludq(q, n0, note="q, which makes the low words equal")
    k.punpcklqdq(factors, q)
    terms(0, sums)
    k.psrlq(sums, 32)

    n = len(cells) // 2
    for run in k.chunks(n - 1, _STEPS, cells.sized(32)):
        for i in run:
            words = k.reg("words", k.vector)
            terms(i + 1, words)
            k.paddq(sums, words)
            k.movdqa(words, mask)
            k.pand(words, sums)
            k.movdqa(_lanes(cells, "de", i), words)
            k.psrlq(sums, 32)
    k.movdqa(_lanes(cells, "de", n - 1), sums)


def _subtract_lanes(k: X86, r: Words, cells: Words) -> None:
    """r = d - e, plus m if that borrows. Both are below m, so one addition is enough."""
    n, word = len(r), dword(k.reg("word"))
    k.say("r = d - e")
    k.clc()
    for run in k.chunks(n, 8, r, cells.sized(32)):
        for i in run:
            k.mov(word, _lanes(cells, "d", i))
            k.sbb(word, _lanes(cells, "e", i))
            k.mov(r[i], word)

    k.say("r += m, if that borrowed")
    mask = dword(k.reg("mask"))
    k.mov(mask, 0)
    k.sbb(mask, 0)
    for run in k.chunks(n, 8, cells.sized(32)):  # apart from the additions: `and` clears the carry
        for i in run:
            k.and_(_lanes(cells, "m", i), mask)
    k.clc()
    for run in k.chunks(n, 8, r, cells.sized(32)):
        for i in run:
            k.mov(word, r[i])
            k.adc(word, _lanes(cells, "m", i))
            k.mov(r[i], word)
