"""The types that an element can have under a universal sentence, and how two types bear on each other.

Given every element's type, the pairs are independent. So the sentence's probability is the sum, over all
ways to give each element a type, of the product of the elements' weights and the pairs' probabilities.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

from backends.lifted.two_variable.diagrams import FALSE, TRUE, Formula
from backends.lifted.two_variable.logic import Coin, Listed, Logic, Same, Some, X, Y
from backends.lifted.two_variable.sentences import ONE, Universal
from backends.lifted.two_variable.sorts import Sorts


class Group(NamedTuple):
    """Interchangeable elements: how many there are, and the weight of each type for one of them."""

    size: int
    weights: tuple[Fraction, ...]


class Cells(NamedTuple):
    """Types are known by their positions. `views` and `demands` serve only to tell equal from unequal."""

    groups: Sequence[Group]
    pairs: Sequence[Sequence[Fraction]]  # the probability that two elements meet each other's demands
    views: Sequence[tuple[Formula, ...]]
    demands: Sequence[Formula]


class _Type(NamedTuple):
    """An element some of whose atoms have been decided."""

    own: Formula  # what its other atoms must satisfy
    demand: Formula  # what it requires, as x, of every other element y
    view: tuple[Formula, ...]  # what is left of each quantified formula when it is y


class _Member(NamedTuple):
    """The weight of a type, and the atoms of one element that has it, as y."""

    weight: Fraction
    seen: Mapping[int, Formula]


def cells(logic: Logic, sentence: Universal, size: int) -> Cells:
    """The types of a domain of this size. No two of them have the same row in `pairs`."""
    symbols = [logic.atoms[number].symbol for number in sorted(logic.reachable(sentence.formulas))]
    listed = list(dict.fromkeys(symbol for symbol in symbols if isinstance(symbol, Listed)))
    # A formula is built after those that it quantifies over, so this puts the outermost first.
    quantified = sorted({symbol for symbol in symbols if isinstance(symbol, Some)}, key=lambda s: -s.body)
    kinds = _kinds(logic, sentence, listed, size)
    sorts = Sorts(logic, quantified, dict.fromkeys(own for own, _ in kinds))
    markers = {sort: Listed({}) for sort in sorts.all}  # each is true of the elements of one sort
    bodies = {s: logic.both(logic.atom(markers[sorts.of_witness(s)], Y), s.body) for s in quantified}
    found, sizes = [], []
    for ((own, chances), count), sort in product(kinds.items(), markers):
        known = dict(zip(listed, chances, strict=True))
        known |= {marker: Fraction(other == sort) for other, marker in markers.items()}
        found.append(_types(logic, sorts.share(own, sort), known, bodies))
        sizes.append(count)
    members = {cell: member for types in found for cell, member in types.items()}
    groups = [
        Group(count, tuple(types[cell].weight if cell in types else Fraction(0) for cell in members))
        for count, types in zip(sizes, found, strict=True)
    ]
    views, demands = [cell.view for cell in members], [cell.demand for cell in members]
    return _merged(Cells(groups, _pairs(logic, members), views, demands))


def _kinds(
    logic: Logic, sentence: Universal, listed: Sequence[Listed], size: int
) -> Counter[tuple[Formula, tuple[Fraction, ...]]]:
    """How many elements have each formula to satisfy, and each list of chances."""
    named = dict(sentence.named)
    constants = set(named).union(*(symbol.chances for symbol in listed))
    logic.spend(len(constants) * (1 + len(listed)) // 4)
    kinds = Counter((named.get(c, TRUE), tuple(symbol.of(c) for symbol in listed)) for c in constants)
    kinds[TRUE, (Fraction(0),) * len(listed)] += size - len(constants)
    found = Counter[tuple[Formula, tuple[Fraction, ...]]]()
    for (formula, chances), count in sorted((+kinds).items()):
        known = _certainties(logic, dict(zip(listed, chances, strict=True)))
        found[logic.substitute(logic.both(sentence.everyone, formula), known[X]), chances] += count
    return found


def _certainties(logic: Logic, chances: Mapping[Listed, Fraction]) -> list[dict[int, Formula]]:
    """The values of the atoms whose chances are 0 or 1, for an element as x and as y."""
    values = {symbol: TRUE if chance else FALSE for symbol, chance in chances.items() if chance in (0, 1)}
    return [{logic.number(symbol, v): value for symbol, value in values.items()} for v in (X, Y)]


def _types(
    logic: Logic, own: Formula, chances: Mapping[Listed, Fraction], bodies: Mapping[Some, Formula]
) -> dict[_Type, _Member]:
    """Decide an element's atoms one by one, and merge the cases that nothing can tell apart any more."""
    if own == FALSE:
        return {}
    as_x, as_y = _certainties(logic, chances)
    apart = [logic.substitute(body, {logic.number(Same(), X, Y): FALSE}) for body in bodies.values()]
    types = {_Type(own, TRUE, tuple(logic.substitute(body, as_y) for body in apart)): _Member(ONE, as_y)}
    for (symbol, body), other in zip(bodies.items(), apart, strict=True):
        itself = logic.substitute(logic.rename(body, X, X), as_x)
        alone = logic.negation(itself), logic.negation(logic.substitute(other, as_x))
        # Skolemization: there is a witness in all cases, less those in which there is none.
        cases = [(TRUE, ONE, (TRUE, TRUE)), (TRUE, -ONE, alone), (FALSE, ONE, alone)]
        types = _decide(logic, types, symbol, 1, cases)
    formulas = {formula for cell in types for formula in (cell.own, cell.demand, *cell.view)}
    atoms = (logic.atoms[number] for number in sorted(set().union(*map(logic.support, formulas))))
    unary = dict.fromkeys((symbol, len(args)) for symbol, args in atoms if len(set(args)) == 1)
    for coin, arity in reversed(unary):
        if isinstance(coin, Coin | Listed):
            chance = coin.chance if isinstance(coin, Coin) else chances[coin]
            cases = [(TRUE, chance, (TRUE, TRUE)), (FALSE, 1 - chance, (TRUE, TRUE))]
            types = _decide(logic, types, coin, arity, cases)
    return types


def _decide(
    logic: Logic,
    types: Mapping[_Type, _Member],
    symbol: Coin | Listed | Some,
    arity: int,
    cases: Sequence[tuple[Formula, Fraction, tuple[Formula, Formula]]],
) -> dict[_Type, _Member]:
    """Each case is a value of the atom, its weight, and what it requires of the element and of the others."""
    as_x, as_y = (logic.number(symbol, *[variable] * arity) for variable in (X, Y))

    def successors(cell: _Type) -> Iterator[tuple[_Type, Formula, Fraction]]:
        for value, weight, (of_itself, of_others) in cases:
            own = logic.both(logic.substitute(cell.own, {as_x: value}), of_itself)
            if weight and own != FALSE:
                demand = logic.both(logic.substitute(cell.demand, {as_x: value}), of_others)
                view = tuple(logic.substitute(formula, {as_y: value}) for formula in cell.view)
                yield _Type(own, demand, view), value, weight

    found: dict[_Type, _Member] = {}
    for cell, member in types.items():
        for successor, value, weight in successors(cell):
            total, seen = found.get(successor) or _Member(Fraction(0), {**member.seen, as_y: value})
            found[successor] = _Member(total + member.weight * weight, seen)
    return {cell: member for cell, member in found.items() if member.weight}


def _pairs(logic: Logic, members: Mapping[_Type, _Member]) -> list[list[Fraction]]:
    logic.spend(len(members) ** 2)
    seen = {cell.view: member.seen for cell, member in members.items()}

    def chance(number: int) -> Fraction:
        coin = logic.atoms[number].symbol
        assert isinstance(coin, Coin)
        return coin.chance

    @cache
    def meets(demand: Formula, view: tuple[Formula, ...]) -> Formula:
        return logic.substitute(demand, seen[view])

    @cache
    def probability(forth: Formula, back: Formula) -> Fraction:
        return logic.probability(logic.both(forth, logic.rename(back, Y, X)), chance)

    return [[probability(meets(a.demand, b.view), meets(b.demand, a.view)) for b in members] for a in members]


def _merged(found: Cells) -> Cells:
    """Add up the types that interact alike. That can cancel some, after which more are alike."""
    alike = defaultdict(list)
    for position, row in enumerate(found.pairs):
        alike[tuple(row)].append(position)
    totals = {
        same[0]: [sum((group.weights[position] for position in same), Fraction(0)) for group in found.groups]
        for same in alike.values()
    }
    kept = [position for position, weights in totals.items() if any(weights)]
    sizes = Counter[tuple[Fraction, ...]]()
    for number, group in enumerate(found.groups):
        sizes[tuple(totals[position][number] for position in kept)] += group.size
    merged = Cells(
        [Group(size, weights) for weights, size in sizes.items()],
        [[found.pairs[a][b] for b in kept] for a in kept],
        [found.views[position] for position in kept],
        [found.demands[position] for position in kept],
    )
    return merged if len(kept) == len(found.pairs) else _merged(merged)
