"""The k-ary method's products of halves and of quarters."""

from . import Case, oracle


def piece(kernel, draw):
    a, b, _ = draw()
    bits = kernel.bits // int(kernel.abi[-1])
    # Either end of the drawn numbers, and the same end of both.
    a, b = (x >> kernel.bits - bits if a & 2 else x % (1 << bits) for x in (a, b))
    return Case({"a": a, "b": b}, lambda r: r == a * b)


for abi in "kary2", "kary4":
    oracle(abi, "wide", in_place=())(piece)
