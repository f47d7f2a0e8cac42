"""Kernels with the modulus in their code. They have no use for the one that is drawn."""

import operator
from types import SimpleNamespace

from . import Case, oracle, pack, unpack


def modulus(kernel):
    return int(kernel.field["modulus"], 16)


@oracle("field", "mul", "sqr", "add", "sub")
@oracle("field_plain", "mul")
def words(kernel, draw):
    m = modulus(kernel)
    a, b = (x % m for x in draw()[:2])
    unit = pow(2, -kernel.bits, m) if kernel.abi == "field" else 1
    expected = {"mul": a * b * unit, "sqr": a * a * unit, "add": a + b, "sub": a - b}[kernel.op]
    return Case({"a": a, "b": b}, lambda r: r == expected % m)


@oracle("field_lanes", "mul", "sqr", "add", "sub")
def lanes(kernel, draw):
    m, x = modulus(kernel), SimpleNamespace(**kernel.field)

    def operand(value):
        """Digits over the whole of their range: 0 and all ones stand for its two ends."""
        digits = unpack(value * (1 + (1 << kernel.bits)), x.digits, x.radix)
        reaches = [x.terms << x.digit_bits] * (x.digits - 1) + [x.terms * x.top]
        most = (1 << x.radix) - 1
        return [
            d * (2 * reach - 1) // most - reach for d, reach in zip(digits, reaches, strict=True)
        ]

    def array(numbers):
        cells = (cell % (1 << x.cell_bits) for row in zip(*numbers, strict=True) for cell in row)
        return pack(cells, x.cell_bits)

    a, b = zip(*(map(operand, draw()[:2]) for _ in range(x.ways)), strict=True)
    pairs = list(zip(a, a if kernel.op == "sqr" else b, strict=True))

    def accepts(r):
        if step := {"add": operator.add, "sub": operator.sub}.get(kernel.op):
            return r == array([list(map(step, *pair)) for pair in pairs])
        cells = unpack(r, x.digits * x.ways, x.cell_bits)
        results = (pack(cells[lane :: x.ways], x.radix) for lane in range(x.ways))
        return max(cells) >> x.digit_bits == 0 and all(
            value < x.top << x.radix * (x.digits - 1)
            and ((value << x.radix * x.steps) - pack(p, x.radix) * pack(q, x.radix)) % m == 0
            for value, (p, q) in zip(results, pairs, strict=True)
        )

    return Case({"a": array(a), "b": array(b)}, accepts)
