"""Rewrite a conjunction of sentences as a signed sum of universal ones.

An atom with no argument ties all the elements together, so each is decided in turn. "Some x has φ" is true
with weight 1, less the case in which no x has φ: that is Skolemization, with its weights 1 and −1.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from backends.lifted.two_variable.diagrams import FALSE, TRUE, Formula
from backends.lifted.two_variable.logic import At, Coin, Logic, Some

ONE = Fraction(1)


class Universal(NamedTuple):
    """Every element satisfies one formula of x, and some constants satisfy a further one each."""

    everyone: Formula
    named: frozenset[tuple[Hashable, Formula]]

    @property
    def formulas(self) -> set[Formula]:
        return {self.everyone, *(formula for _, formula in self.named)}


def universals(logic: Logic, sentences: Iterable[Formula]) -> dict[Universal, Fraction]:
    """Weights under which the probabilities of universal sentences add up to that of all these together."""
    done: dict[Universal, Fraction] = defaultdict(Fraction)
    pending: Mapping[Universal, Fraction] = {_conjunction(logic, sentences): ONE}
    while pending:
        later: dict[Universal, Fraction] = defaultdict(Fraction)
        for sentence, weight in pending.items():
            logic.spend(1 + len(sentence.named) // 8)
            if not weight or FALSE in sentence.formulas:
                continue
            if closed := [n for n in logic.reachable(sentence.formulas) if not logic.atoms[n].arguments]:
                for case, share in _cases(logic, sentence, max(closed)):
                    later[case] += weight * share
            else:
                done[sentence] += weight
        pending = later
    return {sentence: weight for sentence, weight in done.items() if weight}


def _conjunction(logic: Logic, sentences: Iterable[Formula]) -> Universal:
    """A literal about one constant needs no cases, so that thousands can be observed."""
    everyone, named = TRUE, dict[Hashable, Formula]()
    for sentence in sentences:
        match [(number, logic.atoms[number].symbol) for number in logic.support(sentence)]:
            case [(number, At(constant, body))]:
                required = body if sentence == logic.variable(number) else logic.negation(body)
                named[constant] = logic.both(named.get(constant, TRUE), required)
            case _:
                everyone = logic.both(everyone, sentence)
    return Universal(everyone, frozenset(named.items()))


def _cases(logic: Logic, sentence: Universal, number: int) -> Iterator[tuple[Universal, Fraction]]:
    for value in TRUE, FALSE:
        assume = logic.assuming(number, value)
        everyone = assume(sentence.everyone)
        if everyone == FALSE:
            continue
        named = {constant: assume(formula) for constant, formula in sentence.named}
        match logic.atoms[number].symbol:
            case Coin(chance):
                yield _universal(everyone, named), chance if value == TRUE else 1 - chance
            case At(constant, body):
                required = body if value == TRUE else logic.negation(body)
                named[constant] = logic.both(named.get(constant, TRUE), required)
                yield _universal(everyone, named), ONE
            case Some(body):
                nobody = _universal(logic.both(everyone, logic.negation(body)), named)
                yield from [(_universal(everyone, named), ONE), (nobody, -ONE)] if value else [(nobody, ONE)]


def _universal(everyone: Formula, named: Mapping[Hashable, Formula]) -> Universal:
    return Universal(everyone, frozenset(pair for pair in named.items() if pair[1] != TRUE))
