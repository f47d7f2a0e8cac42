"""The AArch64 methods."""

from ..arm.strips import Strips
from ..asm.aarch64 import Aarch64
from ..method import Method
from ..targets import AARCH64
from .rows import row

METHODS = (
    Method(
        "ww",
        AARCH64,
        Aarch64,
        Strips(8, row).kernels,
        needs="nothing",
        good_for="cores with a fast 64-bit multiplier",
        about="Word-by-word Montgomery multiplication. The whole product comes first, so a "
        "squaring needs only half of it. Product and reduction both run in strips of eight words, "
        "with the running sum in registers.",
    ),
)
