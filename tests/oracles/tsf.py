"""Two-step folding, whose Montgomery factor is 2^u for u = bits/4."""

from functools import lru_cache
from itertools import product

from . import Case, negated_inverse, oracle, pack


@lru_cache(maxsize=64)
def constants(m, bits):
    u = bits // 4
    f4, f5, f6 = ((1 << n * u) % m for n in (4, 5, 6))
    table = [(c1 * f5 + (c2 + c3) * f4) % m for c1, c2, c3 in product((0, 1), repeat=3)]
    return pack([m, f6, f5, *table], bits)


@oracle("tsf", "amm", "asqr")
def folding(kernel, draw):
    a, b, m = draw()
    if kernel.op == "asqr":
        b = a
    inputs = {"a": a, "b": b, "k": constants(m, kernel.bits), "n0": negated_inverse(m, 64)}
    return Case(inputs, lambda r: ((r << kernel.bits // 4) - a * b) % m == 0)
