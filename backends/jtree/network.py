"""A network of tables over many-valued variables, and the means to grow one from rules."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from math import inf, prod
from typing import NamedTuple, TypeAlias

from backends.jtree.levels import state_count
from backends.jtree.templates import NONE, Conditional, Layout, Template
from compile.errors import ImpossibleEvidence
from compile.program.ground import NO_HEAD, Distribution

CONSTANT = 0  # the variable with one value
ALWAYS, NEVER = (CONSTANT, 1), (CONSTANT, 0)
CERTAIN = Distribution([Fraction(1)])
MAX_AXES = 30
BEYOND_COUNTING = 1 << 900  # entries: sums of such counts are still floats

Condition: TypeAlias = tuple[int, int]  # a variable, and a bit for each of its values that satisfies it
# A rule whose body is a mask of values for each of some variables.
Row: TypeAlias = tuple[dict[int, int], tuple[int, ...], Distribution]


class Factor(NamedTuple):
    scope: tuple[int, ...]  # ordinary variables, then any that are on a cycle
    template: Template
    distributions: Sequence[Distribution]


class Cycle(NamedTuple):
    number: int
    ordered: bool


@dataclass
class Network:
    """The product of the factors is the joint probability of the variables and the evidence."""

    sizes: list[int] = field(default_factory=lambda: [1])
    cycles: dict[int, Cycle] = field(default_factory=dict)  # of the variables that are levels
    factors: list[Factor] = field(default_factory=list)
    homes: dict[int, int] = field(default_factory=dict)  # the factor whose last ordinary variable this is
    atoms: dict[int, Condition] = field(default_factory=dict)  # any other atom is false

    def new_variable(self, size: int) -> int:
        self.sizes.append(size)
        return len(self.sizes) - 1

    def cell_count(self, variables: Collection[int]) -> float:
        """The size of a table over these ordinary variables."""
        return prod(map(self.sizes.__getitem__, variables)) if len(variables) <= MAX_AXES else inf

    def entry_count(self, variables: Collection[int]) -> float:
        """The size of a table over variables of any kind. Those that are levels have the size 1."""
        if len(variables) > 4 * MAX_AXES:
            return float(min(1 << len(variables), BEYOND_COUNTING))
        entries = prod(map(self.sizes.__getitem__, variables))
        if self.cycles and (cycles := [self.cycles[v] for v in variables if v in self.cycles]):
            entries *= prod(state_count(cycles.count(cycle), cycle.ordered) for cycle in set(cycles))
        return float(min(entries, BEYOND_COUNTING))

    def conditions(self, body: Iterable[int]) -> dict[int, int] | None:
        """The values that a body allows for each variable, or None if it cannot hold."""
        masks: dict[int, int] = {}
        for literal in body:
            variable, mask = self.atoms.get(abs(literal), NEVER)
            if literal < 0:
                mask ^= (1 << self.sizes[variable]) - 1
            if not (mask := mask & masks.get(variable, mask)):
                return None
            masks[variable] = mask
        masks.pop(CONSTANT, None)
        return masks


class Family(NamedTuple):
    """Rows laid out over their parents. The nth of the heads has the value n."""

    rows: Sequence[Row]
    parents: tuple[int, ...]
    heads: Sequence[int]
    layout: Layout


class Tables:
    """Adds a variable to the network for each family of mutually exclusive atoms."""

    def __init__(self, network: Network, observed: Mapping[int, bool]) -> None:
        self.network = network
        self.observed = observed
        self._layout = cache(Layout)
        self._conditional = cache(Conditional)

    def family(self, rows: Sequence[Row], parents: tuple[int, ...]) -> Family:
        values, patterns = {NO_HEAD: NONE}, []
        for masks, heads, distribution in rows:
            numbers = tuple([values.setdefault(head, len(values) - 1) for head in heads])
            is_total = not distribution.rest and NONE not in numbers
            patterns.append((tuple(map(masks.get, parents)), numbers, is_total))
        sizes = tuple(map(self.network.sizes.__getitem__, parents))
        return Family(rows, parents, list(values)[1:], self._layout(sizes, tuple(patterns)))

    def add(self, family: Family) -> None:
        if self.are_views(family.rows, family.parents):
            self.add_views(family.rows, *family.parents)
        else:
            self.add_variable(family)

    def add_variable(self, family: Family) -> None:
        rows, parents, heads, layout = family
        network, is_observed = self.network, not self.observed.keys().isdisjoint(heads)
        values = (*range(len(heads)), *(() if layout.is_total else (NONE,)))
        if is_observed and not (values := self._agreeing(heads, values)):
            raise ImpossibleEvidence
        variable = CONSTANT
        if len(values) > 1:
            variable = network.new_variable(len(values))
            network.homes[variable], parents = len(network.factors), (*parents, variable)
        if variable != CONSTANT or is_observed:
            network.factors.append(Factor(parents, self._conditional(layout, values), [r[2] for r in rows]))
        network.atoms.update({heads[v]: (variable, 1 << i) for i, v in enumerate(values) if v != NONE})

    def _agreeing(self, heads: Sequence[int], values: tuple[int, ...]) -> tuple[int, ...]:
        seen = [(value, self.observed[head]) for value, head in enumerate(heads) if head in self.observed]
        return tuple([value for value in values if all((value == v) == holds for v, holds in seen)])

    def are_views(self, rows: Iterable[Row], parents: tuple[int, ...]) -> bool:
        """An unobserved atom that is a function of one variable is just a set of that variable's values."""
        return len(parents) == 1 and all(
            len(heads) == 1 and not chances.rest and heads[0] != NO_HEAD and heads[0] not in self.observed
            for _, heads, chances in rows
        )

    def add_views(self, rows: Iterable[Row], parent: int) -> None:
        every, masks = (1 << self.network.sizes[parent]) - 1, dict[int, int]()
        for conditions, (head,), _ in rows:
            masks[head] = masks.get(head, 0) | conditions.get(parent, every)
        self.network.atoms.update(
            {h: ALWAYS if mask == every else (parent, mask) for h, mask in masks.items()}
        )


def parents_of(rows: Iterable[Row]) -> tuple[int, ...]:
    return tuple(sorted({variable for masks, _, _ in rows for variable in masks}))
