"""Speeds for dispatch. Each matters only beside that of the single kernels on its target.

Those for x86 are fitted to timings on a Zen 4, and those for ARM to modelled cycles.
"""

from ..x86_64.speed import speed
from .radix import Radix


def _products(bits: int) -> int:
    return Radix.of(bits).digits ** 2


def avx2(bits: int, core: str) -> float:
    return speed(bits, 55 + 0.34 * _products(bits))


def sse2(bits: int, core: str) -> float:
    return speed(bits, 120 + 0.68 * _products(bits))


def i386(bits: int, core: str) -> float:
    return 5.4


def armv7(bits: int, core: str) -> float:
    """Above 1536 bits the gain is too small to pay for a table four times the size."""
    return 4.6 if bits < 320 else 5.3 if bits <= 1536 else 4.4


def aarch64(bits: int, core: str) -> float:
    """It beats only `ww` on a slow multiplier, and too narrowly for lone products."""
    return 1.6
