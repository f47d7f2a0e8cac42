"""The AArch64 methods."""

from ..arm.radix import ABOUT, STREAMS, engine, kernels
from ..arm.strips import Strips
from ..asm.aarch64 import Aarch64
from ..engine import Speed
from ..method import Method
from ..targets import AARCH64
from .radix import BesideScalar
from .rows import row


def _by_core(slow_multiplier: float, other: float, least_bits: int = 0) -> Speed:
    return lambda bits, core: (slow_multiplier if core else other) if bits >= least_bits else 1.1


STRIPS = Strips(8, row)

METHODS = (
    Method(
        "ww",
        AARCH64,
        Aarch64,
        STRIPS.kernels,
        needs="nothing",
        good_for="cores with a fast 64-bit multiplier",
        about="Word-by-word Montgomery multiplication. The whole product comes first, so a "
        "squaring needs only half of it. Product and reduction both run in strips of eight words, "
        "with the running sum in registers.",
        streams=("product", "carry"),
        speed=_by_core(1.4, 2.1),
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
        speed=_by_core(2.5, 1.4, least_bits=512),
        engines=(engine(AARCH64, _by_core(3.0, 1.6, least_bits=384)),),
    ),
)
