"""From a finished run to its claims: the four rules, in order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..algebra.poly import (
    Monomial,
    Poly,
    Value,
    Var,
    bounds,
    collect,
    evaluate,
    positional,
    substitute,
    terms,
    variables,
)
from ..algebra.trace import Trace, not_a_mask, ones
from ..errors import ProofError
from .blame import blame
from .carries import CarryFinder
from .claim import Claim, Hypotheses
from .ending import Ending, Equation
from .identity import Identity, normal_form
from .residues import explain_low_parts
from .rewrite import is_constant, without
from .walk import SMALL, Knowledge, is_negative

_HEADROOM = 256
"""The identity is scaled by 2^this, so that operands shifted left keep whole coefficients.
An odd modulus divides the scaled difference only if it divides the plain one."""
_STEERING_CARRIES = 3
_FAILED_STEPS_PER_SOURCE = 40


def holds_on_example(claim: Claim) -> bool:
    digits = [evaluate(digit) for digit in claim.digits]
    result = sum(digit << claim.radix * i for i, digit in enumerate(digits))
    difference = (result << claim.shift) - evaluate(claim.target)
    modulus = evaluate(claim.modulus)
    return (
        not (difference % modulus if modulus else difference)
        and (claim.limit is None or result < evaluate(claim.limit))
        and (claim.digit_limit is None or max(digits) < claim.digit_limit)
    )


def prove(trace: Trace, claims: Sequence[Claim], given: Hypotheses) -> None:
    """Return only if every claim holds for all inputs that meet the hypotheses."""
    prover = _Prover(trace, claims, given)
    for claim in claims:
        prover.show(claim)
    prover.pay_debts()


class _Prover:
    def __init__(self, trace: Trace, claims: Sequence[Claim], given: Hypotheses) -> None:
        self.trace = trace
        self.given = given
        for claim in claims:
            trace.use(*claim.digits)
        trace.run_example()
        _check_example(given)

        size = max(claim.shift + 2 * claim.radix * len(claim.digits) for claim in claims)
        self.facts = facts = Knowledge(size + 2 * _HEADROOM)
        for source in trace.sources:
            if source.definition is None and len(source.cuts) > 2:
                source.pieces()
                for (start, stop), var in source.fields.items():
                    if {start, stop} <= source.cuts and not var.is_piece:
                        facts.values[var] = source.from_pieces(start, stop)
        for small, large in given.at_most:
            lead, coefficient = _lead(self._plain(small))
            assert coefficient == 1
            facts.margins.append((lead, self._plain(large - small)))
        self.equations: dict[Var, tuple[Value, int]] = {}
        for left, right in given.equal:
            (var,), coefficient = _lead(self._plain(left))
            rest = self._plain(right - left) + var.value * coefficient
            self.equations[var] = rest, coefficient
        self.finder = CarryFinder(facts, _FAILED_STEPS_PER_SOURCE * len(trace.sources))

    def _plain(self, value: Value) -> Value:
        return normal_form(value, self.facts.values)

    def show(self, claim: Claim) -> None:
        equation = self._equation(claim)
        if not holds_on_example(claim):
            raise blame("the result is wrong", equation, {})

        tried: set[Var] = set()
        for spare in _STEERING_CARRIES, 0:
            while carries := _to_explain(equation, spare, tried):
                for carry in carries:
                    tried.add(carry)
                    self.finder.explain(carry)
                equation = self._updated(equation)
            objection = Ending(equation, claim.limit, self.facts).objection()
            if objection is None:
                break
        if objection:
            raise blame(objection.reason, equation, objection.case)

        for i, digit in enumerate(claim.digits if claim.digit_limit else ()):
            assert claim.digit_limit is not None
            if not is_negative(digit - claim.digit_limit, self.facts, {}):
                remarks = [(var.source.address, "") for var in variables(digit)]
                raise ProofError(f"digit {i} of the result is not shown to fit", remarks)

    def _equation(self, claim: Claim) -> Equation:
        result, shift = positional(claim.digits, claim.radix), claim.shift + _HEADROOM
        fixed = claim.modulus if isinstance(claim.modulus, int) else 0
        identity = Identity(self.facts.values, self.equations, fixed)
        identity.add(result, 1 << shift)
        scaled = identity.finish()
        self.facts.quotient_digits.update(identity.quotient_digits)
        self.facts.values.update(explain_low_parts(identity.dropped, self.given))

        target = self._plain(claim.target) << _HEADROOM
        difference = scaled - target
        multiple = _multiple_of(self._plain(claim.modulus), difference)
        equation = Equation(
            result, len(claim.digits), shift, target, multiple, difference - multiple, fixed
        )
        return self._updated(equation)

    def _updated(self, equation: Equation) -> Equation:
        """Put in what has been found since. Facts may mention variables that have facts."""
        known = self.facts.values
        parts = []
        for part in equation.multiple, equation.error:
            while any(var in known for var in variables(part)):
                part = substitute(part, known)
            parts.append(part)
        return replace(equation, multiple=parts[0], error=parts[1])

    def pay_debts(self) -> None:
        """Show that the masks were masks. Each proof looks only at what came before its mask."""
        for source in self.trace.assumed_bits.values():
            bit = source.definition
            assert bit is not None
            if not all(is_negative(excess, self.facts, {}) for excess in (bit - 2, -1 - bit)):
                raise not_a_mask(source)
        for var, value in self.facts.values.items():
            assert var.example == evaluate(value), f"the example contradicts a fact about {var}"


def _check_example(given: Hypotheses) -> None:
    """Hypotheses that nothing satisfies would prove anything."""
    assert all(evaluate(x) <= evaluate(y) for x, y in given.at_most)
    assert all(evaluate(x) == evaluate(y) for x, y in given.equal)
    assert all(x.example * y.example + 1 & ones(bits) == 0 for x, y, bits in given.inverses)


def _lead(number: Value) -> tuple[Monomial, int]:
    """The least significant term of an input number, or of a product of two."""
    return min(terms(number), key=lambda term: term[1])


def _multiple_of(modulus: Value, value: Value) -> Value:
    """The part of the value that is plainly a multiple of the modulus."""
    if isinstance(modulus, int):
        return collect((x, c) for x, c in terms(value) if modulus and c % modulus == 0)
    (lowest,), _ = _lead(modulus)
    return collect((without(x, lowest), c) for x, c in terms(value) if lowest in x) * modulus


def _to_explain(equation: Equation, spare: int, tried: set[Var]) -> list[Var]:
    """The variables in the error, earliest first, but for the last few carries out of the top.

    Those usually belong to the final subtraction, where a search for their value would be in vain.
    """
    error = equation.error
    if not isinstance(error, Poly):
        return []
    found = sorted(variables(error), key=lambda var: (var.source.serial, -var.start))
    top = equation.shift + bounds(equation.result)[1].bit_length()
    last = [var for var in found if var.high <= SMALL and abs(error.get(var.alone, 0)) >> top]
    skipped = tried.union(last[-spare:] if spare else ())
    return [var for var in found if not (var in skipped or var.selects or is_constant(var))]
