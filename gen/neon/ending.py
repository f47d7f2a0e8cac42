"""The conditional subtraction, with NEON making the choice four words at a time."""

from __future__ import annotations

from ..arm.ending import subtract
from ..asm.armv7 import Armv7, low
from ..asm.ir import Reg
from ..asm.memory import Words

_RUN = 16


def subtract_modulus(k: Armv7, r: Words, t: Words, top: Reg, m: Words) -> None:
    """For T = top*R + t, set r = T - m if T >= m, and r = T if not."""
    subtract(k, r, t, top, m)
    k.say(f"r = {t.name}, if that was below m")
    mask = k.quad("mask")
    k.vdup(mask, k.borrow_mask())
    difference, t, r = k.fork(r), k.fork(t), k.fork(r)
    for run in k.chunks(len(t), _RUN, difference, t, r):
        quads = [(at, k.quad("r"), k.quad(t.name)) for at in run[::4]]
        parts = [
            (at, x, y, mask) if at + 2 < len(t) else (at, low(x), low(y), low(mask))
            for at, x, y in quads
        ]
        for at, result, original, _ in parts:
            k.vld1(result, difference, at)
            k.vld1(original, t, at)
        for at, result, original, chooser in parts:
            k.vbit(result, original, chooser)
            k.vst1(result, r, at)
