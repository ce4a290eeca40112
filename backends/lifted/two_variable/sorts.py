"""Split each element into independent roles, so that their types add up instead of multiplying.

In `attends(P) :- hot(W), drawn(P,W)`, nothing ever takes one element both as a P and as a W. The count is
then the same with one copy of the domain for the people and another for the workshops. Each copy is a sort.
"""

from collections.abc import Collection, Hashable, Iterable
from functools import reduce

from backends.lifted.two_variable.diagrams import FALSE, TRUE, Formula
from backends.lifted.two_variable.logic import Listed, Logic, Same, Some, X, Y


class Sorts:
    """The finest sorts of the arguments, for some quantified formulas and some that elements satisfy.

    Certain lists of constants tie no sorts together, since every copy of a constant can be on them.
    """

    def __init__(self, logic: Logic, quantified: Iterable[Some], required: Collection[Formula]) -> None:
        self._logic = logic
        self._parents: dict[Hashable, Hashable] = {}
        for symbol in quantified:
            for variable in X, Y:
                self._unite([(symbol, variable), *self._places(symbol.body, variable)])
        for formula in required:
            self._sorts_in(formula)  # an atom such as r(x,x) ties two sorts together
        for formula in required:
            self._unite([sort for sort in self._sorts_in(formula) if not self._splits(formula, sort)])
        self.all = list(dict.fromkeys(map(self._find, list(self._parents)))) or [None]

    def of_witness(self, symbol: Some) -> Hashable:
        return self._find((symbol, Y))

    def share(self, formula: Formula, sort: Hashable) -> Formula:
        """What a formula requires of an element's copy in this sort."""
        return self._without(formula, [n for n in self._logic.support(formula) if self._sort(n) != sort])

    def _splits(self, formula: Formula, sort: Hashable) -> bool:
        rest = self._without(formula, [n for n in self._logic.support(formula) if self._sort(n) == sort])
        return self._logic.both(self.share(formula, sort), rest) == formula

    def _without(self, formula: Formula, numbers: Iterable[int]) -> Formula:
        """Some values of these atoms satisfy the formula."""
        logic = self._logic

        def forget(rest: Formula, number: int) -> Formula:
            return logic.either(*(logic.substitute(rest, {number: value}) for value in (FALSE, TRUE)))

        return reduce(forget, numbers, formula)

    def _sorts_in(self, formula: Formula) -> set[Hashable]:
        return {self._sort(number) for number in self._logic.support(formula)}

    def _sort(self, number: int) -> Hashable:
        """The sort of an atom about one element."""
        symbol, arguments = self._logic.atoms[number]
        self._unite([(symbol, position) for position in range(len(arguments))])
        return self._find((symbol, 0))

    def _places(self, formula: Formula, variable: int) -> list[Hashable]:
        """The arguments at which a variable stands. Both of `Same` count as one."""
        atoms = (self._logic.atoms[number] for number in self._logic.support(formula))
        return [
            (symbol, 0 if isinstance(symbol, Same) else position)
            for symbol, arguments in atoms
            for position, argument in enumerate(arguments)
            if argument == variable and not (isinstance(symbol, Listed) and symbol.is_certain)
        ]

    def _find(self, place: Hashable) -> Hashable:
        while self._parents.setdefault(place, place) != place:
            place = self._parents[place]
        return place

    def _unite(self, places: Iterable[Hashable]) -> None:
        roots = [self._find(place) for place in places]
        self._parents.update((root, roots[0]) for root in roots)
