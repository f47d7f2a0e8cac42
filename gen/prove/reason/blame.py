"""Which instructions to point at when a proof fails."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import filterfalse, islice

from ..algebra.poly import Var, bounds, terms, variables
from ..errors import ProofError
from .ending import Equation

_SHOWN = 3


def blame(
    reason: str, equation: Equation, case: Mapping[Var, int], is_harmless: Callable[[Var], bool]
) -> ProofError:
    """A fault disturbs the weights of everything before it, so the latest suspects are the best."""
    top = equation.shift + bounds(equation.result)[1].bit_length()
    inside = {var for x, c in terms(equation.error) if c % (1 << top) for var in x}

    computed = [var for var in variables(equation.error) or case if not var.source.name]
    computed.sort(key=lambda var: (not var.selects, var.source.serial), reverse=True)
    remarks: dict[int, str] = {}
    for var in computed:
        if len(remarks) < _SHOWN and var in inside and not is_harmless(var):
            remarks.setdefault(var.source.address, _describe(var))
    if not remarks:  # the fault is at the very top, or in the ending
        for var in islice(filterfalse(is_harmless, computed), _SHOWN):
            steering = "a carry out of this result steers the ending, in a case left unsettled"
            remarks.setdefault(var.source.address, steering if var in case else _describe(var))
    if inputs := [var.source.name for var in variables(equation.error) if var.source.name]:
        reason += f"; terms in {', '.join(list(dict.fromkeys(inputs))[:_SHOWN])} are left over"
    return ProofError(reason, remarks.items())


def _describe(var: Var) -> str:
    source = var.source
    if source.operation:
        return "no rule gives this result an arithmetic meaning"
    if var.stop < source.bits:
        part = f"bits {var.start} to {var.stop - 1} of this result are"
    elif var.start == 0:
        part = "this result is"
    elif var.high == 1:
        part = "the carry out of this result is"
    else:
        part = f"the bits from {var.start} up of this result are"
    return f"{part} not accounted for"
