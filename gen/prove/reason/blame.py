"""Which instructions to point at when a proof fails."""

from __future__ import annotations

from collections.abc import Callable, Mapping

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

    def suspicion(var: Var) -> tuple[bool, bool, int]:
        return not var.selects, var in inside, var.source.serial

    computed = [var for var in variables(equation.error) or case if not var.source.name]
    remarks: dict[int, str] = {}
    for var in sorted(computed, key=suspicion, reverse=True):
        if len(remarks) < _SHOWN and not is_harmless(var):
            remarks.setdefault(var.source.address, _describe(var, case))
    if inputs := [var.source.name for var in variables(equation.error) if var.source.name]:
        reason += f"; terms in {', '.join(list(dict.fromkeys(inputs))[:_SHOWN])} are left over"
    return ProofError(reason, remarks.items())


def _describe(var: Var, case: Mapping[Var, int]) -> str:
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
    return f"{part} not accounted for" + (f" (when {case[var]})" if var in case else "")
