"""Four or eight products at once, interleaved in 32-bit cells: as words, or as short digits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..algebra.poly import Value
from ..algebra.trace import ones
from ..machine.memory import Pointer
from .call import Call, Contract, Number, Triple, interleaved

_CELL = 4
_WIDTHS = ((1792, 29), (4096, 28))
"""Up to each size, the bits in a digit."""
_TABLE_LENGTHS = (2, 4, 8, 16, 32)


@dataclass(frozen=True)
class _Lane:
    r: Sequence[Pointer]
    product: Value
    m: Number


def _radix(bits: int) -> tuple[int, int]:
    width = next(width for most, width in _WIDTHS if bits <= most)
    return width, -(-(bits + 2) // width)


def _arguments(
    call: Call,
    triples: Sequence[Triple],
    names: str,
    operand_bits: int,
    modulus_bits: int,
    radix: tuple[int, int],
) -> list[_Lane]:
    """Pass r, the named operands, m and n0, with a lane for each triple."""
    ways, (width, count) = len(triples), radix
    r = call.pass_output("r", ways * count, may_be=names, size=_CELL)

    def array(name: str, place: int, bits: int) -> list[Number]:
        numbers = [
            call.number(f"{name}{w}", triple[place], bits, width, count, constant=name == "m")
            for w, triple in enumerate(triples)
        ]
        call.pass_array(name, interleaved(numbers), size=_CELL)
        return numbers

    factors = [array(name, place, operand_bits) for place, name in enumerate(names)]
    moduli = array("m", 2, modulus_bits)
    call.pass_array("n0", [call.negated_inverse("n0", m, width, _CELL) for m in moduli], size=_CELL)
    return [
        _Lane(r[w::ways], factors[0][w].value * factors[-1][w].value, m)
        for w, m in enumerate(moduli)
    ]


def on_words(ways: int, lazy: bool) -> Contract:
    def contract(call: Call) -> None:
        bits = call.bits
        modulus_bits = bits - 2 if lazy else bits
        triples = [call.examples(bits) for _ in range(ways)]
        if lazy:
            shortened = ((a, b, m & ones(modulus_bits)) for a, b, m in triples)
            triples = [(a % (2 * m), b % (2 * m), m) for a, b, m in shortened]
        for lane in _arguments(call, triples, "ab", bits - lazy, modulus_bits, (32, bits // 32)):
            m = lane.m.value
            # Both operands are below 2m, and so below R/2; or one is below m, and one below R.
            most = (2 * m - 1) * ones(bits - 1) if lazy else (m - 1) * ones(bits)
            call.assume_at_most(lane.product, most)
            limit = 2 * m if lazy else m
            call.promise(
                lane.r, lane.product, size=_CELL, radix=32, shift=bits, modulus=m, limit=limit
            )

    return contract


def on_digits(ways: int, names: str) -> Contract:
    def contract(call: Call) -> None:
        bits, (width, count) = call.bits, _radix(call.bits)
        drawn = (call.examples(bits) for _ in range(ways))
        triples = [(a | a % 2 << bits, b | b % 2 << bits, m) for a, b, m in drawn]
        for lane in _arguments(call, triples, names, bits + 1, bits, (width, count)):
            call.promise(
                lane.r,
                lane.product,
                size=_CELL,
                radix=width,
                shift=width * count,
                modulus=lane.m.value,
                limit=1 << bits + 1,
                max_quotient=ones(width * count),
            )

    return contract


def select(ways: int) -> Contract:
    def contract(call: Call) -> None:
        entries = call.each(_TABLE_LENGTHS)
        r = call.pass_output("r", ways * _radix(call.bits)[1], size=_CELL)
        table = call.pass_table("table", entries, len(r), size=_CELL)
        indices = [call.index(f"index{w}", entries) for w in range(ways)]
        call.pass_array("index", indices, size=_CELL)
        call.pass_word(entries)
        for w, index in enumerate(indices):
            entry = [entry[w::ways] for entry in table]
            call.promise_entry(r[w::ways], index, entry, size=_CELL)

    return contract


_OPS: dict[tuple[str, str], Callable[[int], Contract]] = {
    ("batch", "mul"): lambda ways: on_words(ways, lazy=False),
    ("batch", "lazy"): lambda ways: on_words(ways, lazy=True),
    ("digits", "amm"): lambda ways: on_digits(ways, "ab"),
    ("digits", "asqr"): lambda ways: on_digits(ways, "a"),
    ("digits", "select"): select,
}
CONTRACTS = {
    (f"{abi}{ways}", op): make(ways) for (abi, op), make in _OPS.items() for ways in (4, 8)
}
