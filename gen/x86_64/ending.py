"""The conditional subtraction that ends a Montgomery product."""

from __future__ import annotations

from ..asm.ir import Mem, Reg
from ..asm.memory import Words
from ..asm.x86 import X64

_RUN = 16


def subtract_modulus(k: X64, r: Words, t: Words, top: Reg | Mem, m: Words, almost: bool) -> None:
    """For T = top*R + t, set r = T - m if T >= m (if T >= R, when `almost`), and r = T if not."""
    if k.looped and len(t) >= 2 * _RUN:
        t = k.fork(t)
    k.say(f"r = {t.name} - m")
    k.clc()
    for run in k.chunks(len(t), _RUN, r, t, m):
        for j in run:
            word = k.copy("word", t[j])
            k.sbb(word, m[j])
            k.mov(r[j], word)

    k.say(f"r = {t.name}, if that was below {'R' if almost else 'm'}")
    if almost:
        k.cmp(top, 1)
    else:
        k.sbb(top if isinstance(top, Reg) else k.copy("top", top), 0)
    for run in k.chunks(len(t), _RUN, r, t):
        for j in run:
            word = k.copy("word", r[j])
            k.cmovc(word, t[j])
            k.mov(r[j], word)
