"""Basic assignments over several variables, in the user's own names."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Literal, overload

from bn.errors import BeliefError, BeliefLimitError, listing, located, unknown, warn
from bn.graphs.dag import Dag, topological_order
from bn.graphs.junction import JunctionTree
from bn.inference.bounds import Bounds
from bn.inference.conditioning import Given, MassRule, Query, Rule, read_evidence
from bn.inference.factorisation import is_composed_of
from bn.inference.sweep import Cliques, Survival
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.combination import COMBINATIONS, Combination, combined, conjunctive, without_conflict
from bn.sets.focal import FocalSets, compose, summed
from bn.sets.frame import Frame, Variable, Variables, braces, declare
from bn.sets.limits import DEFAULT_LIMIT, Budget
from bn.sets.masses import Mass, MassLike, Weight, as_mass, read_mass, read_number, read_share, wide_floats
from bn.sets.measures import Expectation, Utility, by_index, expectation, jousselme_distance
from bn.sets.stated import Masses, as_pairs, on_one_frame, read_pairs, realigned, summing_to_one
from bn.sets.subset import Configuration, SetLike, decode, encode, same_variables, values_by_name
from bn.sets.thinning import Thinned
from bn.views.display import Sheet, Tabular, interval_sheet, mass_sheet


class BasicAssignment(Tabular):
    """Masses on sets of configurations, summing to 1. Immutable.

    `masses` maps sets to numbers, or lists such pairs; `bn.Subset` shows the ways to write a set.
    Results are floats if any mass is a float, and otherwise exact fractions.
    With `open_world`, the empty set may have mass, as it does after the conjunctive rule.

    >>> rain = BasicAssignment({"Rain": ["yes", "no"]}, {"yes": 0.25, "no": 0.5, ...: 0.25})
    >>> rain.belief("yes"), rain.plausibility("yes")
    (0.25, 0.5)
    """

    def __init__(
        self,
        variables: Variables,
        masses: Masses,
        about: str = "",
        *,
        limit: int = DEFAULT_LIMIT,
        open_world: bool = False,
    ) -> None:
        self._about = about
        pairs = as_pairs(masses)
        table = read_pairs(Frame(declare(variables).values()), pairs, limit, open_world)
        self._table = table.weighed(float) if any(isinstance(mass, float) for _, mass in pairs) else table

    @staticmethod
    def _of(table: FocalSets, about: str = "") -> "BasicAssignment":
        assignment = BasicAssignment.__new__(BasicAssignment)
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
        return {frozenset(decode(self._frame, focal)): mass for focal, mass in self._table.in_order()}

    def mass(self, event: SetLike) -> Mass:
        return self._number(self._table.masses.get(encode(self._frame, event), 0))

    def belief(self, event: SetLike) -> Mass:
        """Bel: the mass of the non-empty focal sets inside the event."""
        return self._number(self._table.belief(encode(self._frame, event)))

    def plausibility(self, event: SetLike) -> Mass:
        """Pl: the mass of the focal sets that meet the event."""
        return self._number(self._table.plausibility(encode(self._frame, event)))

    def commonality(self, event: SetLike) -> Mass:
        """Q: the mass of the focal sets that contain the event."""
        return self._number(self._table.commonality(encode(self._frame, event)))

    def intervals(self) -> dict[Configuration, tuple[Mass, Mass]]:
        """Bel and Pl of each value, or of each configuration if there are several variables."""
        plausibilities = self._spread(self._table.masses)
        return {
            value: (self._number(self._table.masses.get(bitsets.of([index]), 0)), plausibility)
            for index, (value, plausibility) in enumerate(plausibilities.items())
        }

    def pignistic(self) -> dict[Configuration, Mass]:
        """Smets's probabilities: each mass shared equally among the members of its set."""
        masses = self.normalised()._table.masses
        return self._spread({focal: mass / bitsets.size(focal) for focal, mass in masses.items()})

    def expected_utility(self, utility: Utility) -> Expectation:
        """The lower, upper and pignistic expectation. Any mass on the empty set is normalised away first.

        `utility` maps each plausible configuration to a number, or is a function of the variables' values.
        """
        table, worth = self.normalised()._table, by_index(self._frame, utility)
        found = expectation(
            table.weighed(read_mass).normalised(), lambda i: read_number(worth(i), "a utility")
        )
        has_floats = any(isinstance(worth(index), float) for index in bitsets.members(table.core))
        return found if table.is_exact and not has_floats else Expectation(*map(float, found))

    def normalised(self) -> "BasicAssignment":
        """The assignment with the mass of the empty set shared among the others, in proportion."""
        return self._of(without_conflict(self._table), self._about) if EMPTY in self._table.masses else self

    def discount(self, rate: MassLike) -> "BasicAssignment":
        """Shafer's discounting: this share of each mass, 1 less the reliability, moves to the frame."""
        share = read_share(rate, "the discount rate")
        kept = [(focal, (1 - share) * read_mass(mass)) for focal, mass in self._table.masses.items()]
        table = FocalSets(self._frame, summed([*kept, (self._frame.whole, share)]))
        is_exact = self._table.is_exact and not isinstance(rate, float)
        return self._of(table.weighed(Fraction if is_exact else float), self._about)

    def marginal(self, *names: str) -> "BasicAssignment":
        """The marginal assignment m↓names."""
        if not names:
            raise BeliefError("a marginal needs one or more variables")
        return self._of(self._table.marginal(self._frame.part(names)))

    def compose(self, other: "BasicAssignment", *, limit: int = DEFAULT_LIMIT) -> "BasicAssignment":
        """The composition self ▷ other. It keeps `self` as its marginal, and is not commutative."""
        with located("composition"):
            tables = [table_of(self, {}), table_of(other, self._frame.by_name)]
            left, right = (
                tables if tables[0].is_exact == tables[1].is_exact else (t.weighed(float) for t in tables)
            )
            return self._of(compose(left, right, Budget(limit)))

    def combine(
        self,
        other: "BasicAssignment",
        *more: "BasicAssignment",
        rule: Combination = "dempster",
        limit: int = DEFAULT_LIMIT,
    ) -> "BasicAssignment":
        """The combination of this source with others, as `bn.combine` gives it."""
        return combine([self, other, *more], rule, limit=limit)

    def conflict(
        self, other: "BasicAssignment", *more: "BasicAssignment", limit: int = DEFAULT_LIMIT
    ) -> Mass:
        """The mass that Dempster's combination of this source with the others discards."""
        with located("combination"), wide_floats():
            tables = on_one_frame(tables_of([self, other, *more], open_world=True), limit)
            mass = conjunctive(tables, Budget(limit)).masses.get(EMPTY, 0)
        return as_mass(Fraction(mass)) if tables[0].is_exact else min(float(mass), 1.0)

    def distance(self, other: "BasicAssignment", *, limit: int = DEFAULT_LIMIT) -> float:
        """Jousselme's distance, from 0 to 1, on the variables of both."""
        with located("distance"), wide_floats():
            left, right = on_one_frame(tables_of([self, other], open_world=True), limit)
            return jousselme_distance(left, right, Budget(limit))

    @overload
    def condition(self, given: Given, rule: MassRule = ..., *, limit: int = ...) -> "BasicAssignment": ...
    @overload
    def condition(self, given: Given, rule: Literal["fagin-halpern"], *, limit: int = ...) -> Bounds: ...
    def condition(
        self, given: Given, rule: Rule = "composition", *, limit: int = DEFAULT_LIMIT
    ) -> "BasicAssignment | Bounds":
        """The joint assignment given the observations, or its bounds under "fagin-halpern"."""
        evidence = read_evidence(given, self._frame.by_name, rule, {})
        cliques = Cliques(JunctionTree((self._frame.names,), ()), [table_of(self, {})], limit)
        return as_answer(Query(cliques, evidence, [self._frame]).answer(rule)[0], limit)

    def factorises(self, dag: Dag) -> bool:
        """Whether this is a belief network with the DAG, given as each node's parents (Definition 2)."""
        return is_composed_of(
            table_of(self, {}), [(*dag.get(node, ()), node) for node in topological_order(dag)]
        )

    def is_decomposable(self, cliques: Sequence[Sequence[str]]) -> bool:
        """Whether this is decomposable with the cliques, in running-intersection order (Definition 3)."""
        seen: set[str] = set()
        for position, clique in enumerate(cliques):
            if position and not any(seen.intersection(clique) <= set(c) for c in cliques[:position]):
                raise BeliefError(f"the clique {braces(clique)} breaks the running intersection property")
            seen.update(clique)
        return is_composed_of(table_of(self, {}), cliques)

    @property
    def _frame(self) -> Frame:
        return self._table.frame

    @property
    def _is_exact(self) -> bool:
        return self._table.is_exact

    def _number(self, weight: Weight) -> Mass:
        """A sum of masses, in their type even if it is empty, and not above 1 by rounding."""
        return as_mass(Fraction(weight)) if self._is_exact else float(min(weight, 1))

    def _spread(self, shares: Mapping[Bitset, Weight]) -> dict[Configuration, Mass]:
        totals = [0] * self._frame.size
        for focal, share in shares.items():
            for index in bitsets.members(focal):
                totals[index] += share
        return dict(zip(decode(self._frame, self._frame.whole), map(self._number, totals), strict=True))

    def _sheet(self) -> Sheet:
        return mass_sheet(self._table, self.intervals() if len(self._frame.names) == 1 else None)

    def __len__(self) -> int:
        """The number of focal sets."""
        return len(self._table.masses)

    def __eq__(self, other: object) -> bool:
        """Equal masses on the same sets, whatever the order of the variables and values."""
        if not isinstance(other, BasicAssignment):
            return NotImplemented
        if not same_variables(self._frame, other._frame):
            return False
        return self._table == table_of(other, self._frame.by_name, open_world=True).marginal(self._frame)

    def __hash__(self) -> int:
        return hash((frozenset(self._frame.names), frozenset(self._table.masses.values())))

    def __repr__(self) -> str:
        return f"<BasicAssignment on {listing(self._frame.names)} with {len(self):,} focal sets>"


class _Unlisted(BasicAssignment):
    """A posterior whose focal sets are listed only when they are needed. Its beliefs need none."""

    def __init__(self, thinned: Thinned, limit: int) -> None:
        self._thinned, self._limit, self._about = thinned, limit, ""

    @cached_property
    def _table(self) -> FocalSets:  # type: ignore[override]
        budget = Budget(self._limit, remedy="ask only for beliefs and plausibilities")
        with located(f"the masses of {listing(self._frame.names)}"), wide_floats():
            return self._thinned.listed(budget).weighed(as_mass)

    @property
    def _frame(self) -> Frame:
        return self._thinned.frame

    @property
    def _is_exact(self) -> bool:
        return self._thinned.sets.is_exact

    def belief(self, event: SetLike) -> Mass:
        with wide_floats():
            return self._number(self._thinned.belief(encode(self._frame, event)))

    def plausibility(self, event: SetLike) -> Mass:
        with wide_floats():
            return self._number(self._thinned.plausibility(encode(self._frame, event)))

    def intervals(self) -> dict[Configuration, tuple[Mass, Mass]]:
        with wide_floats():
            pairs = [(self._number(low), self._number(high)) for low, high in self._thinned.intervals()]
        return dict(zip(decode(self._frame, self._frame.whole), pairs, strict=True))

    def _sheet(self) -> Sheet:
        try:
            return super()._sheet()
        except BeliefLimitError as error:
            warn(f"only single values are shown: {error}")
            return interval_sheet(self._frame, self.intervals())

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<BasicAssignment on {listing(self._frame.names)}>"


def as_answer(result: Survival | Bounds, limit: int) -> BasicAssignment | Bounds:
    if isinstance(result, Thinned):
        return _Unlisted(result, limit)
    return result if isinstance(result, Bounds) else BasicAssignment._of(result)


def combine(
    sources: Iterable[BasicAssignment], rule: Combination = "dempster", *, limit: int = DEFAULT_LIMIT
) -> BasicAssignment:
    """Fuse any number of sources into one assignment, on the variables of them all.

    Parameters:
        sources: one or more assignments. Their order does not matter.
        rule: "dempster", "conjunctive", "disjunctive", "yager", "dubois-prade", "pcr6" or "cautious".
        limit: the most focal sets to hold at once.
    """
    if rule not in COMBINATIONS:
        raise unknown("rule", rule, COMBINATIONS)
    with located("combination"), wide_floats():
        tables = on_one_frame(tables_of(sources, open_world=True), limit)
        result = combined(tables, rule, Budget(limit))
    return BasicAssignment._of(result if tables[0].is_exact else result.weighed(float))


def read_masses(frame: Frame, masses: "Masses | BasicAssignment") -> FocalSets:
    """Check the user's masses and make them exact."""
    if not isinstance(masses, BasicAssignment):
        return read_pairs(frame, as_pairs(masses), DEFAULT_LIMIT)
    if set(masses.variables) != set(frame.names):
        raise BeliefError(f"the assignment is on {braces(masses.variables)}, not {braces(frame.names)}")
    return summing_to_one(frame, table_of(masses, frame.by_name).marginal(frame).weighed(read_mass).masses)


def table_of(
    assignment: BasicAssignment, known: Mapping[str, Variable], open_world: bool = False
) -> FocalSets:
    """An assignment's focal sets, with the values of the `known` variables in their known order."""
    return realigned(tables_of([assignment], open_world)[0], known)


def tables_of(assignments: Iterable[BasicAssignment], open_world: bool = False) -> list[FocalSets]:
    """The focal sets of each, which may include the empty set only in an `open_world`."""
    if not isinstance(assignments, Iterable):
        raise BeliefError(f"expected a list of assignments, not {assignments!r}")
    tables = []
    for assignment in assignments:
        if not isinstance(assignment, BasicAssignment):
            raise BeliefError(
                f"expected a BasicAssignment, not {assignment!r}; for a network, see with_prior"
            )
        if EMPTY in assignment._table.masses and not open_world:
            raise BeliefError(
                "the assignment has mass on the empty set; "
                "normalise it with `plp bn combine FILE` (normalised() in Python)"
            )
        tables.append(assignment._table)
    return tables
