"""A small network under construction, and the means to grow one from rules.

A draft numbers its variables, atoms and rules for itself, so that it serves every part of a program that
has its shape. After the constant come the variables that it is given, and then its own.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from math import inf, prod
from typing import NamedTuple

from backends.jtree.network import ALWAYS, CONSTANT, Condition
from backends.jtree.templates import NONE, Conditional, Layout, Pattern, Template
from compile.errors import ImpossibleEvidence
from compile.program.ground import NO_HEAD

MAX_AXES = 30


class Chance(NamedTuple):
    rule: int  # whose choice it is, or -1 for none
    has_rest: bool


CERTAINTY = Chance(-1, False)


class Row(NamedTuple):
    """A rule whose body is a mask of values for each of some variables."""

    masks: dict[int, int]
    heads: tuple[int, ...]
    chance: Chance = CERTAINTY


class Factor(NamedTuple):
    scope: tuple[int, ...]  # ordinary variables, then any that are on a cycle
    template: Template
    rules: list[int]


class Family(NamedTuple):
    """Rows laid out over their parents. The nth of the heads has the value n."""

    rows: Sequence[Row]
    parents: tuple[int, ...]
    heads: Sequence[int]
    layout: Layout


class Templates:
    """Gives drafts one object for each template, so that their tables are filled together."""

    def __init__(self) -> None:
        self.layout = cache(Layout)
        self.conditional = cache(Conditional)


class Draft:
    """Adds a variable for each family of mutually exclusive atoms."""

    def __init__(self, sizes: Iterable[int], observed: Mapping[int, bool], templates: Templates) -> None:
        self.sizes = [1, *sizes]
        self.given = len(self.sizes)
        self.observed = observed
        self.hubs: list[int] = []  # the variables that are cycles of one atom
        self.factors: list[Factor] = []
        self.atoms: dict[int, Condition] = {}  # any other atom is false
        self._templates = templates

    def new_variable(self, size: int) -> int:
        self.sizes.append(size)
        return len(self.sizes) - 1

    def cell_count(self, variables: Collection[int]) -> float:
        """The size of a table over these ordinary variables."""
        return prod(map(self.sizes.__getitem__, variables)) if len(variables) <= MAX_AXES else inf

    def family(self, rows: Sequence[Row]) -> Family:
        parents, values, patterns = parents_of(rows), {NO_HEAD: NONE}, []
        for masks, heads, chance in rows:
            numbers = tuple([values.setdefault(head, len(values) - 1) for head in heads])
            is_total = not chance.has_rest and NONE not in numbers
            patterns.append(Pattern(tuple(map(masks.get, parents)), numbers, is_total))
        sizes = tuple(map(self.sizes.__getitem__, parents))
        return Family(rows, parents, list(values)[1:], self._templates.layout(sizes, tuple(patterns)))

    def add(self, rows: Sequence[Row]) -> None:
        """The rows' heads must exclude each other."""
        if len(parents := parents_of(rows)) == 1 and self.are_views(rows):
            self._add_views(rows, parents[0])
        else:
            self.add_variable(self.family(rows))

    def add_variable(self, family: Family) -> None:
        rows, scope, heads, layout = family
        is_observed = not self.observed.keys().isdisjoint(heads)
        values = (*range(len(heads)), *(() if layout.is_total else (NONE,)))
        if is_observed and not (values := self._agreeing(heads, values)):
            raise ImpossibleEvidence
        variable = self.new_variable(len(values)) if len(values) > 1 else CONSTANT
        rules = [row.chance.rule for row in rows]
        if variable != CONSTANT or is_observed or max(rules) >= 0:
            scope = scope if variable == CONSTANT else (*scope, variable)
            self.factors.append(Factor(scope, self._templates.conditional(layout, values), rules))
        self.atoms.update({heads[v]: (variable, 1 << i) for i, v in enumerate(values) if v != NONE})

    def are_views(self, rows: Iterable[Row]) -> bool:
        """An unobserved atom that is a function of one variable is just a set of that variable's values."""
        return all(chance is CERTAINTY and heads[0] not in self.observed for _, heads, chance in rows)

    def _agreeing(self, heads: Sequence[int], values: tuple[int, ...]) -> tuple[int, ...]:
        seen = [(value, self.observed[head]) for value, head in enumerate(heads) if head in self.observed]
        return tuple([value for value in values if all((value == v) == holds for v, holds in seen)])

    def _add_views(self, rows: Iterable[Row], parent: int) -> None:
        every, masks = (1 << self.sizes[parent]) - 1, dict[int, int]()
        for conditions, (head,), _ in rows:
            masks[head] = masks.get(head, 0) | conditions.get(parent, every)
        self.atoms.update({h: ALWAYS if mask == every else (parent, mask) for h, mask in masks.items()})


def parents_of(rows: Iterable[Row]) -> tuple[int, ...]:
    return tuple(sorted({variable for row in rows for variable in row.masks}))
