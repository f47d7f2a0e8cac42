"""One product on two lanes, after Bos, Montgomery, Shumow and Zaverucha.

One lane sums a*b into d and the other Q*m into e. Q is chosen so that the two drop equal low
words, so a*b/R = d - e modulo m. With B = 2^32, a step fits its lane:
(B - 1)^2 + 2(B - 1) = B^2 - 1. There is no shortcut for a square.
"""

from __future__ import annotations

from dataclasses import replace

from ..asm.armv7 import Armv7, half, high, lane, low
from ..asm.ir import Reg, View
from ..asm.memory import Words

STREAMS = ("product", "carry", "quotient", "memory")
_STEPS = 8


def multiply(k: Armv7) -> None:
    n = k.bits // 32
    r, a, b, m = (k.array_argument(name, n) for name in "rabm")
    n0 = k.quad("n0")
    k.vdup(low(n0), k.argument("n0"))
    bm, de = k.scratch("(b, m)", n, 8), k.scratch("(d, e)", n, 8)
    _pair_up(k, bm, de, b, k.fork(m))
    for j in k.repeat(n, (a, 1)):
        k.say(f"(d, e) = ((d, e) + ({a[j]}, q) * (b, m)) / 2^32")
        factors = k.quad("(a, q)")
        k.vmov_constant(low(factors), 0)
        k.vld1(lane(factors, 0), a, j)
        _row(k, factors, low(n0), k.fork(bm), k.fork(de), k.fork(de))
    _subtract_lanes(k, r, replace(de.sized(4), name="lanes"), m)


def _pair_up(k: Armv7, bm: Words, de: Words, b: Words, m: Words) -> None:
    k.say("pair each word of b with that of m; d = e = 0")
    bm, de, zeros = k.fork(bm), k.fork(de), k.quad("zeros")
    k.vmov_constant(zeros, 0)
    for run in k.chunks(len(b), 2, bm, de, b, m):
        pairs = k.quad("(b, m)")
        k.vld1(low(pairs), b, run.start)
        k.vld1(high(pairs), m, run.start)
        k.vtrn(low(pairs), high(pairs))
        k.vst1(pairs, bm, run.start)
        k.vst1(zeros, de, run.start)


def _row(k: Armv7, factors: Reg, n0: View, bm: Words, de: Words, out: Words) -> None:
    """`factors` comes with a word of a in its first lane, and gets q in its second."""

    def step(sums: Reg, pair: View, stored: View, below: Reg | None) -> None:
        with k.stream("product"):
            k.vmovl(sums, stored)
            k.vmlal(sums, low(factors), pair)
        if below:
            with k.stream("carry"):
                k.vsra(sums, below, 32)

    def load_single(at: int) -> tuple[View, View]:
        both = k.quad("(b, m, d, e)")
        with k.stream("memory"):
            k.vld1(low(both), bm, at)
            k.vld1(high(both), de, at)
        return low(both), high(both)

    sums, first, trial = [k.quad("sums"), k.quad("sums")], load_single(0), k.quad("trial")
    step(trial, *first, None)
    with k.stream("quotient"):
        k.vsub(low(trial), high(trial), low(trial), note="e - (d + a*b)")
        k.vmul(low(trial), low(trial), n0, note="q, which makes the low words equal")
        k.vsli(low(factors), low(trial), 32)
    step(sums[0], *first, None)

    for run in k.chunks(len(bm) - 2, _STEPS, bm, de, out):
        for i in run[::2]:
            pairs, stored, words = k.quad("(b, m)"), k.quad("(d, e)"), k.quad("(d, e)")
            with k.stream("memory"):
                k.vld1(pairs, bm, i + 1)
                k.vld1(stored, de, i + 1)
            for side in range(2):
                step(sums[1 - side], half(pairs, side), half(stored, side), sums[side])
                k.vmovn(half(words, side), sums[1 - side])
            with k.stream("memory"):
                k.vst1(words, out, i)

    last = sums[1]
    step(last, *load_single(len(bm) - 1), sums[0])
    k.vtrn(low(last), high(last), note="the low words, then the carries")
    k.vst1(last, out, len(bm) - 2)


def _subtract_lanes(k: Armv7, r: Words, lanes: Words, m: Words) -> None:
    """r = d - e, plus m if that borrows. Both are below m, so one addition is enough."""
    k.say("r = d - e")
    result, lanes = k.fork(r), k.fork(lanes)
    k.start_chain(subtracting=True)
    for run in k.chunks(len(r), 4, result, lanes.sized(8)):
        for j in run:
            d, e = k.load(lanes.part(2 * j, 2))
            k.sbcs(d, d, e)
            k.str_(d, result[j])

    k.say("r += m, if that borrowed")
    mask = k.borrow_mask()
    k.start_chain(subtracting=False)
    for run in k.chunks(len(r), 4, r, m):
        for j in run:
            word, addend = k.fetch(r[j]), k.fetch(m[j])
            k.and_(addend, addend, mask)
            k.adcs(word, word, addend)
            k.str_(word, r[j])
