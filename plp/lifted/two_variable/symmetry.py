"""Which constants are interchangeable, so that one answer serves for many instances of a query."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count, islice, product

from plp.language.program import QUESTIONS
from plp.language.terms import Struct, Term, Var, arguments, compound, indicator, split_sign, variables
from plp.language.unification import substitute
from plp.lifted.two_variable.populations import BETWEEN, is_fact, range_of
from plp.lifted.two_variable.questions import Asked, Clauses
from plp.lifted.two_variable.rules import CONNECTIVES, literals


class Symmetry:
    """Constants are alike if the same facts and observations name them, and no rule does.

    The domain holds the `named` constants, and further ones called c1, c2, ... up to its size.
    """

    def __init__(self, clauses: Clauses, evidence: Sequence[Asked], named: Sequence[Term], size: int) -> None:
        self._named = {constant: place for place, constant in enumerate(named)}
        self._padding = size - len(named)
        marks: dict[Term, list[Hashable]] = defaultdict(list)
        for constant, mark in _marks(clauses, evidence):
            marks[constant].append(mark)
        kinds: dict[Hashable, list[Term]] = {frozenset(): []}
        for constant in named:
            kinds.setdefault(frozenset(Counter(marks[constant]).items()), []).append(constant)
        self._kinds = list(kinds.values())  # the first is that of the constants about which nothing is said
        self._kind_of = {constant: number for number, kind in enumerate(self._kinds) for constant in kind}

    def representative(self, goal: Term) -> Term:
        """One ground goal for all that have this one's probability by symmetry."""
        replaced: dict[Term, Term] = {}
        members: dict[int, Iterator[Term]] = {}
        for literal in literals([goal]):
            if indicator(literal) == BETWEEN:
                return goal
            for constant in arguments(literal):
                if constant not in replaced:
                    kind = self._kind_of.get(constant, 0)
                    replaced[constant] = next(members.setdefault(kind, self._members(kind)))
        return _replaced(goal, replaced) if any(old != new for old, new in replaced.items()) else goal

    def samples(self, goal: Term) -> Iterator[tuple[Term, ...]]:
        """Values for a goal's variables that, by symmetry, stand for all their values."""
        free, written = variables(goal), _constants(goal)
        others = (islice(self._others(kind, written), len(free)) for kind in range(len(self._kinds)))
        return product([*written, *(constant for some in others for constant in some)], repeat=len(free))

    def like(self, goal: Term, sample: Sequence[Term]) -> list[Sequence[Term]]:
        """For each value of a sample, the constants that could take its place."""
        written = _constants(goal)
        return [[c] if c in written else list(self._others(self._kind_of.get(c, 0), written)) for c in sample]

    def alike(self, constant: Term) -> int:
        """How many constants are like this one."""
        kind = self._kind_of.get(constant, 0)
        return len(self._kinds[kind]) + (0 if kind else self._padding)

    def rank(self, constant: Term) -> tuple[int, int]:
        """A sort key: integers in order, then the other named constants as written, then c1, c2, ..."""
        if type(constant) is int:
            return 0, constant
        return (1, self._named[constant]) if constant in self._named else (2, int(str(constant)[1:]))

    def _others(self, kind: int, written: Sequence[Term]) -> Iterator[Term]:
        return (constant for constant in self._members(kind) if constant not in written)

    def _members(self, kind: int) -> Iterator[Term]:
        yield from self._kinds[kind]
        if kind == 0:
            fresh = (name for number in count(1) if (name := f"c{number}") not in self._named)
            yield from islice(fresh, self._padding)


def instance(goal: Term, values: Sequence[Term]) -> Term:
    return substitute(goal, dict(zip(variables(goal), values, strict=True)))


def _constants(goal: Term) -> list[Term]:
    terms = (term for literal in literals([goal]) for term in _elements(literal))
    return list(dict.fromkeys(term for term in terms if type(term) is not Var))


def _elements(literal: Term) -> Sequence[Term]:
    """The arguments of a literal, or the integers that it lets its argument be."""
    if indicator(literal) == BETWEEN:
        return [*(range_of(literal) or ()), arguments(literal)[2]]
    return arguments(literal)


def _replaced(goal: Term, replaced: dict[Term, Term]) -> Term:
    if indicator(goal) in CONNECTIVES:
        return Struct(indicator(goal)[0], tuple(_replaced(part, replaced) for part in arguments(goal)))
    return compound(indicator(goal)[0], [replaced[constant] for constant in arguments(goal)])


def _marks(clauses: Clauses, evidence: Sequence[Asked]) -> Iterator[tuple[Term, Hashable]]:
    """All that is said of each constant, with a blank in the constant's own place."""
    for clause in (c for predicate, some in clauses.items() if predicate not in QUESTIONS for c in some):
        if is_fact(clause):
            yield from _stated(clause.heads[0], clause.distribution and clause.distribution.probabilities)
        else:
            yield from _singled_out([*clause.heads, *clause.body])
    for goal, _ in evidence:
        atom, positive = split_sign(goal)
        is_literal = indicator(atom) not in CONNECTIVES and indicator(atom) != BETWEEN
        yield from _stated(atom, positive) if is_literal else _singled_out([goal])


def _stated(atom: Term, how: Hashable) -> Iterator[tuple[Term, Hashable]]:
    for constant in set(arguments(atom)):
        yield constant, (indicator(atom), how, *(None if c == constant else c for c in arguments(atom)))


def _singled_out(goals: Sequence[Term]) -> Iterator[tuple[Term, Hashable]]:
    for literal in literals(goals):
        terms = arguments(literal)
        if indicator(literal) == BETWEEN:
            integers, terms = range_of(literal) or (), terms[2:]
            yield from ((number, integers) for number in integers)
        yield from ((term, term) for term in terms if type(term) is not Var)
