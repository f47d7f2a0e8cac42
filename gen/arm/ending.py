"""The conditional subtraction that ends a Montgomery product."""

from __future__ import annotations

from ..asm.arm import Arm
from ..asm.ir import Reg
from ..asm.memory import Words

_RUN = 8


def subtract_modulus(k: Arm, r: Words, t: Words, top: Reg, m: Words) -> None:
    """For T = top*R + t, set r = T - m if T >= m, and r = T if not."""
    subtract(k, r, t, top, m)
    restore(k, r, t)


def subtract(k: Arm, r: Words, t: Words, top: Reg, m: Words) -> None:
    """r = T - m modulo R, and C is left clear if T < m."""
    k.say(f"r = {t.name} - m")
    result, total, m = k.fork(r), k.fork(t), k.fork(m)
    k.start_chain(subtracting=True)
    for run in k.chunks(len(t), _RUN, result, total, m):
        for j in run[::2]:
            pair = min(2, run.stop - j)
            words = k.load(total.part(j, pair))
            for word, subtrahend in zip(words, k.load(m.part(j, pair)), strict=True):
                k.sbcs(word, word, subtrahend)
            k.store(words, result.part(j, pair))
    k.sbcs(top, top, k.zero)


def restore(k: Arm, r: Words, t: Words) -> None:
    """r = t if C is clear."""
    k.say(f"r = {t.name}, if that was below m")
    result, total, select = k.fork(r), k.fork(t), k.selector()
    for run in k.chunks(len(t), _RUN, result, total):
        for j in run[::2]:
            pair = min(2, run.stop - j)
            words = k.load(result.part(j, pair))
            for word, original in zip(words, k.load(total.part(j, pair)), strict=True):
                select(word, original)
            k.store(words, result.part(j, pair))
