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

    _keep_if_below(k, t.name, top, almost)
    for run in k.chunks(len(t), _RUN, r, t):
        for j in run:
            word = k.copy("word", r[j])
            k.cmovc(word, t[j])
            k.mov(r[j], word)


def add_and_subtract_modulus(
    k: X64, r: Words, window: list[Reg], t: Words, m: Words, almost: bool
) -> None:
    """The same for T = window + t, where a whole number fits in registers."""
    k.say(f"r = T = {t.name} + what the reduction left; then subtract m")
    for j, word in enumerate(window):
        (k.adc if j else k.add)(word, t[j])
        k.mov(r[j], word)
    top = k.carry_flag()
    for j, word in enumerate(window):
        (k.sbb if j else k.sub)(word, m[j])
    _keep_if_below(k, "T", top, almost)
    for word, place in zip(window, r, strict=True):
        k.cmovc(word, place)
        k.mov(place, word)


def _keep_if_below(k: X64, name: str, top: Reg | Mem, almost: bool) -> None:
    """After the subtraction, set CF if it is to be undone."""
    k.say(f"r = {name}, if that was below {'R' if almost else 'm'}")
    if almost:
        k.cmp(top, 1)
    else:
        k.sbb(top if isinstance(top, Reg) else k.copy("top", top), 0)
