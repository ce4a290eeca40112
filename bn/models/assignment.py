"""Basic assignments over several variables, in the user's own names."""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, overload

from bn.errors import BeliefError, listing, located
from bn.graphs.dag import Dag, topological_order
from bn.graphs.junction import JunctionTree
from bn.inference.bounds import Bounds
from bn.inference.conditioning import Given, MassRule, Query, Rule, read_evidence
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets, compose, conjoin, summed
from bn.sets.frame import Frame, Variable, Variables, braces, declare
from bn.sets.limits import DEFAULT_LIMIT, Budget, cost
from bn.sets.masses import Mass, MassLike, read_mass, rescaled
from bn.sets.subset import (
    Configuration,
    SetLike,
    aligned,
    decode,
    encode,
    recode,
    same_variables,
    values_by_name,
)
from bn.sets.weights import Weight, as_mass
from bn.views.display import Sheet, Tabular, interval_text, number_text, set_text

# A mapping's keys are sets too. They are typed loosely because a mapping is invariant in its keys.
Masses = Mapping[Any, MassLike] | Iterable[tuple[SetLike, MassLike]]


class BasicAssignment(Tabular):
    """Masses on sets of configurations, summing to 1. Immutable.

    `masses` maps sets to numbers, or lists such pairs; `bn.Subset` shows the ways to write a set.
    Results are floats if any mass is a float, and otherwise exact fractions.

    >>> rain = BasicAssignment({"Rain": ["yes", "no"]}, {"yes": 0.25, "no": 0.5, ...: 0.25})
    >>> rain.belief("yes"), rain.plausibility("yes")
    (0.25, 0.5)
    """

    def __init__(
        self, variables: Variables, masses: Masses, about: str = "", *, limit: int = DEFAULT_LIMIT
    ) -> None:
        self._about = about
        pairs = _pairs(masses)
        table = read_masses(Frame(declare(variables).values()), pairs, limit)
        self._table = table.weighed(float) if any(isinstance(mass, float) for _, mass in pairs) else table

    @classmethod
    def _of(cls, table: FocalSets, about: str = "") -> "BasicAssignment":
        assignment = cls.__new__(cls)
        assignment._table, assignment._about = table.weighed(as_mass), about
        return assignment

    @property
    def about(self) -> str:
        """Free text, which is saved with the assignment."""
        return self._about

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        return values_by_name(self._frame.variables)

    @property
    def masses(self) -> dict[frozenset[Configuration], Mass]:
        """The focal sets, smaller ones first, with their masses."""
        return {frozenset(decode(self._frame, focal)): mass for focal, mass in in_order(self._table)}

    def mass(self, event: SetLike) -> Mass:
        return self._number(self._table.masses.get(encode(self._frame, event), 0))

    def belief(self, event: SetLike) -> Mass:
        """Bel: the mass of the focal sets inside the event."""
        return self._number(self._table.belief(encode(self._frame, event)))

    def plausibility(self, event: SetLike) -> Mass:
        """Pl: the mass of the focal sets that meet the event."""
        return self._number(self._table.plausibility(encode(self._frame, event)))

    def intervals(self) -> dict[Configuration, tuple[Mass, Mass]]:
        """Bel and Pl of each value, or of each configuration if there are several variables."""
        plausibilities = self._spread(self._table.masses)
        return {
            value: (self._number(self._table.masses.get(bitsets.of([index]), 0)), plausibility)
            for index, (value, plausibility) in enumerate(plausibilities.items())
        }

    def pignistic(self) -> dict[Configuration, Mass]:
        """Smets's probabilities: each mass shared equally among the members of its set."""
        return self._spread({focal: mass / bitsets.size(focal) for focal, mass in self._table.masses.items()})

    def marginal(self, *names: str) -> "BasicAssignment":
        """The marginal assignment m↓names."""
        if not names:
            raise BeliefError("a marginal needs one or more variables")
        return self._of(self._table.marginal(self._frame.part(names)))

    def compose(self, other: "BasicAssignment", *, limit: int = DEFAULT_LIMIT) -> "BasicAssignment":
        """The composition self ▷ other. It keeps `self` as its marginal, and is not commutative."""
        with located("composition"):
            return self._of(compose(*self._operands(other), Budget(limit)))

    def combine(self, other: "BasicAssignment", *, limit: int = DEFAULT_LIMIT) -> "BasicAssignment":
        """Dempster's combination of two independent sources, on the variables of both."""
        agreed = self._conjoin(other, limit)
        if not agreed.masses:
            raise BeliefError("the assignments are in total conflict: no two of their focal sets meet")
        return self._of(agreed.normalised())

    def conflict(self, other: "BasicAssignment", *, limit: int = DEFAULT_LIMIT) -> Mass:
        """The mass that Dempster's combination discards."""
        return self._number(max(1 - self._conjoin(other, limit).total, 0))

    @overload
    def condition(self, given: Given, rule: MassRule = ..., *, limit: int = ...) -> "BasicAssignment": ...
    @overload
    def condition(self, given: Given, rule: Literal["fagin-halpern"], *, limit: int = ...) -> Bounds: ...
    def condition(
        self, given: Given, rule: Rule = "composition", *, limit: int = DEFAULT_LIMIT
    ) -> "BasicAssignment | Bounds":
        """The joint assignment given the observations, or its bounds under "fagin-halpern"."""
        evidence = read_evidence(given, self._frame.by_name, rule)
        tree = JunctionTree((self._frame.names,), ())
        [answer] = Query(tree, [self._table], evidence, [self._frame], limit).answer(rule)
        return answer if isinstance(answer, Bounds) else self._of(answer)

    def factorises(self, dag: Dag) -> bool:
        """Whether this is a belief network with the DAG, given as each node's parents (Definition 2)."""
        return self._is_composed_of([(*dag.get(node, ()), node) for node in topological_order(dag)])

    def is_decomposable(self, cliques: Sequence[Sequence[str]]) -> bool:
        """Whether this is decomposable with the cliques, in running-intersection order (Definition 3)."""
        seen: set[str] = set()
        for position, clique in enumerate(cliques):
            if position and not any(seen.intersection(clique) <= set(c) for c in cliques[:position]):
                raise BeliefError(f"the clique {braces(clique)} breaks the running intersection property")
            seen.update(clique)
        return self._is_composed_of(cliques)

    def _is_composed_of(self, scopes: Sequence[Sequence[str]]) -> bool:
        parts = [self._table.marginal(self._frame.part(scope)) for scope in scopes]
        if missing := set(self._frame.names).difference(*scopes):
            raise BeliefError(f"the graph leaves out {listing(sorted(missing))}")
        so_far = parts[0]
        for part in parts[1:]:
            whole = self._table.marginal(so_far.frame.join(part.frame)[0])
            if not _is_composition(whole, so_far, part):
                return False
            so_far = whole
        return True

    @property
    def _frame(self) -> Frame:
        return self._table.frame

    def _operands(self, other: "BasicAssignment") -> tuple[FocalSets, FocalSets]:
        """Both tables, with one order of values and one kind of number."""
        left, right = self._table, table_of(other, self._frame.by_name)
        return (
            (left, right) if left.is_exact == right.is_exact else (left.weighed(float), right.weighed(float))
        )

    def _conjoin(self, other: "BasicAssignment", limit: int) -> FocalSets:
        with located("combination"):
            return conjoin(*self._operands(other), Budget(limit))

    def _number(self, weight: Weight) -> Mass:
        """A sum of masses, in their type even if it is empty, and not above 1 by rounding."""
        return Fraction(weight) if self._table.is_exact else float(min(weight, 1))

    def _spread(self, shares: Mapping[Bitset, Weight]) -> dict[Configuration, Mass]:
        totals = [0] * self._frame.size
        for focal, share in shares.items():
            for index in bitsets.members(focal):
                totals[index] += share
        return dict(zip(decode(self._frame, self._frame.whole), map(self._number, totals), strict=True))

    def _sheet(self) -> Sheet:
        title = ", ".join(self._frame.names)
        rows = [(set_text(self._frame, focal), number_text(mass)) for focal, mass in in_order(self._table)]
        if len(self._frame.names) > 1:
            return Sheet((title, "mass"), rows)
        values = [
            (f"{{{v}}}", number_text(low), interval_text(low, up))
            for v, (low, up) in self.intervals().items()
        ]
        singletons = sum(bitsets.size(focal) == 1 for focal in self._table.masses)
        return Sheet((title, "mass", "[Bel, Pl]"), [*values, *((*row, "") for row in rows[singletons:])])

    def __len__(self) -> int:
        """The number of focal sets."""
        return len(self._table.masses)

    def __eq__(self, other: object) -> bool:
        """Equal masses on the same sets, whatever the order of the variables and values."""
        if not isinstance(other, BasicAssignment):
            return NotImplemented
        if not same_variables(self._frame, other._frame):
            return False
        return self._table == table_of(other, self._frame.by_name).marginal(self._frame)

    def __hash__(self) -> int:
        return hash((frozenset(self._frame.names), frozenset(self._table.masses.values())))

    def __repr__(self) -> str:
        return f"<BasicAssignment on {listing(self._frame.names)} with {len(self):,} focal sets>"


def read_masses(frame: Frame, masses: "Masses | BasicAssignment", limit: int = DEFAULT_LIMIT) -> FocalSets:
    """Check the user's masses and make them exact. A set that is listed twice gets the sum."""
    if isinstance(masses, BasicAssignment):
        if set(masses.variables) != set(frame.names):
            raise BeliefError(f"the assignment is on {braces(masses.variables)}, not {braces(frame.names)}")
        found = table_of(masses, frame.by_name).marginal(frame).weighed(read_mass).masses
    else:
        found = summed(_focal_sets(frame, _pairs(masses), Budget(limit)))
    return FocalSets(frame, dict(zip(found, rescaled(list(found.values())), strict=True)))


def table_of(assignment: BasicAssignment, known: Mapping[str, Variable]) -> FocalSets:
    """An assignment's table, with the values of the `known` variables in their known order."""
    if not isinstance(assignment, BasicAssignment):
        raise BeliefError(f"expected a BasicAssignment, not {assignment!r}; for a network, see with_prior")
    old = assignment._table
    frame = aligned(old.frame, known)
    return FocalSets(frame, {recode(focal, old.frame, frame): mass for focal, mass in old.masses.items()})


def in_order(table: FocalSets) -> list[tuple[Bitset, Weight]]:
    """Smaller focal sets first, then in the order of the values."""
    return sorted(table.masses.items(), key=lambda item: (bitsets.size(item[0]), item[0]))


def _pairs(masses: Masses) -> list[tuple[SetLike, MassLike]]:
    pairs = list(masses.items() if isinstance(masses, Mapping) else masses)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise BeliefError("the masses must map sets to numbers, or be a list of (set, mass) pairs")
    return pairs


def _focal_sets(
    frame: Frame, pairs: Sequence[tuple[SetLike, MassLike]], budget: Budget
) -> Iterable[tuple[Bitset, Fraction]]:
    held = 0
    for position, (given, number) in enumerate(pairs, start=1):
        with located(f"focal set {position}"):
            focal, mass = encode(frame, given), read_mass(number)
            if focal == EMPTY:
                raise BeliefError("it is empty, and the empty set takes no mass")
            held += cost(bitsets.span(focal))
            budget.check(held)
        if mass:
            yield focal, mass


def _is_composition(whole: FocalSets, left: FocalSets, right: FocalSets) -> bool:
    """Whether whole = left ▷ right, where both are its marginals, without building the composition.

    Both sides sum to 1, so it is enough that they agree on the focal sets of `whole`.
    """
    _, join = left.frame.join(right.frame)
    to_left, to_right = whole.frame.projection(left.frame), whole.frame.projection(right.frame)
    conditional = right.conditional(right.frame.shared_with(left.frame))
    shares = dict(pair for group in conditional.values() for pair in group)
    for focal, mass in whole.masses.items():
        a, b = to_left(focal), to_right(focal)
        product = left.masses[a] * shares[b]
        agree = math.isclose(mass, product, rel_tol=1e-9) if isinstance(mass, float) else mass == product
        if not agree or join(a, b) != focal:
            return False
    return True
