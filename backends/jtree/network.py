"""A network of tables over many-valued variables, in arrays."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple, TypeAlias

from backends.jtree.states import Kind, state_count
from backends.jtree.templates import Template
from compile.program.ragged import Ints

CONSTANT = 0  # the variable with one value
ALWAYS, NEVER = (CONSTANT, 1), (CONSTANT, 0)
MANY_AXES = 120
BEYOND_COUNTING = 1 << 900  # entries: sums of such counts are still floats

Condition: TypeAlias = tuple[int, int]  # a variable, and a bit for each of its values that satisfies it


class Cycle(NamedTuple):
    number: int  # that of its first variable
    kind: Kind


class Factors(NamedTuple):
    """Tables of one template, a row each."""

    template: Template
    scopes: Ints  # the ordinary variables, then any that are on a cycle
    starts: Ints  # for each rule, where its parameters start


@dataclass(frozen=True, eq=False)
class Network:
    """The product of the factors is the joint probability of the variables and the evidence."""

    sizes: Sequence[int]  # 1 for a variable that stands for an atom's part in the state of a cycle
    cycles: Mapping[int, Cycle]  # of those variables
    factors: Sequence[Factors]

    def entry_count(self, variables: Collection[int]) -> float:
        """The size of a table over these variables, with levels as the states of its cycles."""
        if len(variables) > MANY_AXES:
            return float(min(1 << len(variables), BEYOND_COUNTING))
        entries = prod(map(self.sizes.__getitem__, variables))
        if self.cycles and (cycles := [self.cycles[v] for v in variables if v in self.cycles]):
            entries *= prod(state_count(cycles.count(c), c.kind != Kind.SYMMETRIC) for c in set(cycles))
        return float(min(entries, BEYOND_COUNTING))
