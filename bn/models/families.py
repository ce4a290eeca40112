"""The three ways to say how a node depends on its parents. A network checks them when it is built."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bn.errors import BeliefError, located, unknown
from bn.inference.factors import EXPANSIONS, Expansion, Factor, MassFactor, RelationFactor, RowFactor
from bn.models.assignment import BasicAssignment, read_masses
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets
from bn.sets.frame import Frame, Variable, subframe
from bn.sets.masses import MassLike, read_share
from bn.sets.stated import Masses
from bn.sets.subset import SetLike, encode, index_of


@dataclass(frozen=True)
class Family:
    """The paper's form: masses on sets of (parents..., node) tuples.

    `node` may list several variables, to give their joint assignment. Where the parents take a
    focal set that is not the projection of any set here, the node is vacuous.
    """

    node: str | Sequence[str]
    parents: Sequence[str]
    masses: Masses | BasicAssignment

    @property
    def nodes(self) -> tuple[str, ...]:
        return (self.node,) if isinstance(self.node, str) else tuple(self.node)

    def bind(self, variables: Mapping[str, Variable]) -> Factor:
        frame, given = _frames(variables, self.parents, self.nodes)
        return MassFactor(frame, given, read_masses(frame, self.masses))


@dataclass(frozen=True)
class _OneNode:
    node: str
    parents: Sequence[str]

    @property
    def nodes(self) -> tuple[str, ...]:
        return (self.node,)


@dataclass(frozen=True)
class Rows(_OneNode):
    """Masses on sets of the node's values, for each configuration of the parents.

    Under "ballooning", Dempster's conditioning on the parents gives the row back. "boxed" has far
    fewer focal sets, and bounds that are never tighter.
    """

    rows: Mapping[Any, Masses] | Iterable[tuple[Sequence[str], Masses]]
    expansion: Expansion = "ballooning"

    def bind(self, variables: Mapping[str, Variable]) -> Factor:
        if self.expansion not in EXPANSIONS:
            raise unknown("expansion", self.expansion, EXPANSIONS)
        frame, given = _frames(variables, self.parents, self.nodes)
        child = frame.part(self.nodes)
        rows: dict[int, FocalSets] = {}
        for configuration, masses in self.rows.items() if isinstance(self.rows, Mapping) else self.rows:
            index = index_of(given, configuration)
            with located(f"row {_describe(given, index)}"):
                if index in rows:
                    raise BeliefError("it is given twice")
                rows[index] = read_masses(child, masses)
        if (missing := _first_missing(given, bitsets.of(rows))) is not None:
            raise BeliefError(f"there is no row for {missing}")
        return RowFactor(frame, given, tuple(rows[index] for index in range(given.size)), self.expansion)


@dataclass(frozen=True)
class Relation(_OneNode):
    """A relation that holds with the given mass; otherwise the node may take any value.

    `holds` is a set of (parents..., node) tuples, or a function that tests their values.
    """

    holds: SetLike | Callable[..., bool]
    mass: MassLike = 1

    def bind(self, variables: Mapping[str, Variable]) -> Factor:
        frame, given = _frames(variables, self.parents, self.nodes)
        if callable(self.holds):
            relation = bitsets.of([i for i in range(frame.size) if self.holds(*frame.configuration(i))])
        else:
            relation = encode(frame, self.holds)
        # A gap would be evidence about the parents, which a family cannot give: their marginal is fixed.
        if (missing := _first_missing(given, frame.projection(given)(relation))) is not None:
            raise BeliefError(f"the relation allows no value for {missing}; list every value if any will do")
        return RelationFactor(frame, given, relation, read_share(self.mass, "the relation's mass"))


def _frames(
    variables: Mapping[str, Variable], parents: Sequence[str], nodes: Sequence[str]
) -> tuple[Frame, Frame]:
    if isinstance(parents, str):
        raise BeliefError(f"its parents are a list of names, such as [{parents!r}]")
    if not nodes:
        raise BeliefError("a family needs a node")
    for node in nodes:
        if node in parents:
            raise BeliefError(f"the graph has a cycle: {node} -> {node}")
    return subframe(variables, (*parents, *nodes)), subframe(variables, parents)


def _first_missing(frame: Frame, covered: Bitset) -> str | None:
    missing = bitsets.complement(covered, frame.size)
    return None if missing == EMPTY else _describe(frame, bitsets.members(missing)[0])


def _describe(frame: Frame, index: int) -> str:
    pairs = zip(frame.names, frame.configuration(index), strict=True)
    return f"({', '.join(f'{name}={value}' for name, value in pairs)})"
