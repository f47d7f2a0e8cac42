"""The AArch64 methods."""

from ..arm.radix import ABOUT, STREAMS, kernels
from ..arm.strips import Strips
from ..asm.aarch64 import Aarch64
from ..method import Method
from ..targets import AARCH64
from .radix import BesideScalar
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
        streams=("product", "carry"),
    ),
    Method(
        "radix",
        AARCH64,
        Aarch64,
        kernels(BesideScalar),
        needs="NEON",
        good_for="cores with a slow 64-bit multiplier, such as Neoverse N1",
        about=f"{ABOUT} The integer side finds the quotient and runs the carries beside them.",
        streams=STREAMS,
    ),
)
