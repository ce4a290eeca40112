"""Messages across a bridge, straight from its rows.

Over a set of its parents' configurations, a node takes the union of one draw from each row: Smets's
disjunctive rule. The parents' set is a product of one set for each group, so the union can be taken a group
at a time. Each set of the first group leaves a table with that group's rows united, and so on. Eight binary
parents then cost 3⁸ small unions, where the expanded family has 3²⁵⁶ focal sets.

A draw is an integer, and a union is its bitwise or. The low bits hold the node's prior set. The bits above
them hold what the evidence leaves: the node's surviving set on the way down, and on the way up, the
parents' configurations whose draws met the evidence below.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import TypeAlias

from bn.errors import listing, located
from bn.inference.bridges import Bridge, Draws
from bn.inference.messages import Message, Survivors, untouched
from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame
from bn.sets.limits import Budget
from bn.sets.masses import Weight
from bn.sets.thinning import Chance, Thinning, doubts

Table: TypeAlias = Sequence[Draws]  # for each configuration of the groups that are left
Case: TypeAlias = tuple[Bitset, Bitset]  # a group's prior set, and the part of it that survives


def prior_marginal(bridge: Bridge, priors: Mapping[Frame, FocalSets], budget: Budget) -> FocalSets:
    """The marginal of the bridge's nodes, from that of each group of its parents."""
    draws = Crossing(bridge, priors, budget, cuts=False).downward({})
    return FocalSets(bridge.child, {bitsets.shifted(bits, 0): weight for bits, weight in draws.items()})


class Crossing:
    """A bridge with the prior marginals of its ends, under a rule that `cuts` focal sets or drops them."""

    def __init__(
        self, bridge: Bridge, priors: Mapping[Frame, FocalSets], budget: Budget, *, cuts: bool
    ) -> None:
        self._bridge, self._priors, self._budget = bridge, priors, budget
        self._width, self._low = bridge.child.size, (1 << bridge.child.size) - 1
        self._cuts = cuts and not bridge.is_boxed  # A box survives on one side whole, if on the other at all.
        self._forgets = cuts and bridge.is_free  # The parents' prior sets make no difference.

    def message(self, end: Frame, incoming: Mapping[Frame, Message]) -> Message:
        """The message to one end, of the evidence beyond the others."""
        with located(f"node {listing(self._bridge.child.names)}"):
            return self._to_child(incoming) if end == self._bridge.child else self._to_parents(end, incoming)

    def downward(self, incoming: Mapping[Frame, Message]) -> Draws:
        """The weights of the node's draws, with the evidence beyond its parents."""
        *others, last = sorted(self._bridge.groups, key=lambda group: group.size)
        # The last group's rows are its own, so each can be thinned apart.
        message = incoming.get(last)
        thinning = message.thinning if message and self._cuts else ()
        if message and thinning:
            incoming = {**incoming, last: message._replace(thinning=())}
        cases = self._cases(last, incoming, self._forgets)
        unions, total = _Unions(cases, last.size, self._low, self._budget), dict[int, Weight]()
        sources = {group: self._cases(group, incoming, self._forgets) for group in others}
        for weight, table in self._tables(self._downward_code, sources, last):
            for share, thinned in self._thinned(table, thinning):
                for (draws,), mass in zip(unions.of(thinned), cases.values(), strict=True):
                    _add(total, draws, weight * share * mass)
            self._budget.check(len(total))
        return total

    def _downward_code(self, drawn: int) -> int:
        if self._forgets:
            return drawn << self._width
        return drawn << self._width | drawn if self._cuts else drawn

    def _thinned(self, table: Table, thinning: Thinning) -> Iterator[tuple[Weight, Table]]:
        if not thinning:
            yield 1, table
        for share, chances in thinning:
            yield share, [self._thin(draws, chance) for draws, chance in zip(table, chances, strict=True)]

    def _thin(self, draws: Draws, chance: Chance) -> Draws:
        outcomes = [(mask, share) for mask, share in zip((-1, self._low), chance, strict=True) if share]
        return summed((bits & mask, w * share) for bits, w in draws.items() for mask, share in outcomes)

    def _to_child(self, incoming: Mapping[Frame, Message]) -> Message:
        prior, survivors = self._priors[self._bridge.child].masses, dict[Bitset, dict[Bitset, Weight]]()
        for bits, weight in self.downward(incoming).items():
            part = bitsets.shifted(bits >> self._width if self._cuts else bits, 0)
            if part != bitsets.EMPTY:
                focal = self._around(part) if self._forgets else bitsets.shifted(bits & self._low, 0)
                assert focal
                survivors.setdefault(focal, {})[part] = weight / prior[focal]
        return Message(self._bridge.child, survivors)

    def _around(self, part: Bitset) -> Bitset | None:
        """A prior set of the node that holds this one. Where no family can tell, any will do."""
        prior = self._priors[self._bridge.child].masses
        return part if part in prior else next((f for f in prior if bitsets.is_subset(part, f)), None)

    def _to_parents(self, group: Frame, incoming: Mapping[Frame, Message]) -> Message:
        child, focal_sets = self._bridge.child, self._priors[group].masses
        below = incoming[child].listed(self._budget) if child in incoming else None
        cover = self._around(self._priors[child].core) if self._forgets else None
        others = [other for other in self._bridge.groups if other != group]
        sources = {other: self._cases(other, incoming, cover is not None) for other in others}
        if below is None:  # Evidence beside the group changes only the total, unless their child is seen.
            total = prod(sum(cases.values()) for cases in sources.values())
            return Message(group, {focal: {focal: total} if total else {} for focal in focal_sets})
        if cover is None:
            return Message(group, self._listed_upward(group, sources, self._by_allowed(below), self._low))
        weights = {bits << low: {0: weight} for (low, bits), weight in below.get(cover, {}).items()}
        terms = len(weights) * len(self._bridge.tables) * prod(map(len, sources.values()))
        if not terms or terms >= 2 ** max(map(bitsets.size, focal_sets)):
            return Message(group, self._listed_upward(group, sources, weights, 0))
        message = untouched(self._priors[group])._replace(thinning=self._likelihoods(group, sources, weights))
        if all(2 ** doubts(message.thinning, focal) <= terms for focal in focal_sets):
            return Message(group, message.listed(self._budget))
        return message

    def _by_allowed(self, below: Survivors) -> dict[int, dict[int, Weight]]:
        """For each set that the evidence below allows the node, its weight given each prior set."""
        found: dict[int, dict[int, Weight]] = {}
        for (low, bits), parts in below.items():
            for (start, allowed), weight in parts.items():
                _add(found.setdefault(allowed << start if self._cuts else 0, {}), {bits << low: weight}, 1)
        return found

    def _likelihoods(
        self, group: Frame, sources: Mapping[Frame, Mapping[Case, Weight]], weights: Mapping[int, Draws]
    ) -> Thinning:
        """Smets's generalised Bayesian theorem: each configuration survives if its own draws are allowed."""
        hit, thinning = 1 << self._width, []
        for allowed, given_prior in weights.items():
            for weight, table in self._tables(self._upward_code(allowed, 0), sources, group):
                thinning.append((weight * given_prior[0], [(d.get(hit, 0), d.get(0, 0)) for d in table]))
                self._budget.check(len(thinning) * group.size)
        return thinning

    def _listed_upward(
        self,
        group: Frame,
        sources: Mapping[Frame, Mapping[Case, Weight]],
        weights: Mapping[int, Draws],
        prior_bits: int,
    ) -> Survivors:
        focal_sets = list(self._priors[group].masses)
        unions = _Unions([(focal, focal) for focal in focal_sets], group.size, self._low, self._budget)
        survivors: Survivors = {}
        for allowed, given_prior in weights.items():
            totals: list[dict[int, Weight]] = [{} for _ in focal_sets]
            for weight, table in self._tables(self._upward_code(allowed, prior_bits), sources, group):
                placed = (
                    [self._placed(draws, index) for index, draws in enumerate(table)] if allowed else table
                )
                for total, (draws,) in zip(totals, unions.of(placed), strict=True):
                    _add(total, draws, weight)
            survivors = {
                focal: summed([*survivors.get(focal, {}).items(), *self._parts(focal, total, given_prior)])
                for focal, total in zip(focal_sets, totals, strict=True)
            }
        return survivors

    def _upward_code(self, allowed: int, prior_bits: int) -> Callable[[int], int]:
        return lambda drawn: bool(drawn & allowed) << self._width | drawn & prior_bits

    def _placed(self, draws: Draws, index: int) -> Draws:
        """The draws of one configuration, with its own bit to say that they met the evidence."""
        return {
            bits >> self._width << (self._width + index) | bits & self._low: w for bits, w in draws.items()
        }

    def _parts(self, focal: Bitset, draws: Draws, given_prior: Draws) -> Iterator[tuple[Bitset, Weight]]:
        for bits, weight in draws.items():
            part = bitsets.shifted(bits >> self._width, 0) if self._cuts else focal
            if part != bitsets.EMPTY and (prior := bits & self._low) in given_prior:
                yield part, weight * given_prior[prior]

    def _cases(self, group: Frame, incoming: Mapping[Frame, Message], forgets: bool) -> dict[Case, Weight]:
        """What a group's set may be. The fewer cases are told apart, the less work there is."""
        prior = self._priors[group]
        survivors = (incoming.get(group) or untouched(prior)).listed(self._budget)
        return summed(
            ((part if forgets else focal, part if self._cuts else focal), prior.masses[focal] * weight)
            for focal, parts in survivors.items()
            for part, weight in parts.items()
        )

    def _tables(
        self, code: Callable[[int], int], sources: Mapping[Frame, Mapping[Case, Weight]], last: Frame
    ) -> Iterator[tuple[Weight, Table]]:
        """For each choice of a case from every source, its weight and the draws over the last group."""
        self._budget.check(prod(map(len, sources.values())) * len(self._priors[last].masses))
        offsets = [self._bridge.given.offsets(group) for group in (*sources, last)]
        levels = [
            (_Unions(cases, group.size, self._low, self._budget), list(cases.values()))
            for group, cases in sources.items()
        ]

        def descend(weight: Weight, table: Table, depth: int) -> Iterator[tuple[Weight, Table]]:
            if depth == len(levels):
                yield weight, table
                return
            unions, weights = levels[depth]
            for smaller, share in zip(unions.of(table), weights, strict=True):
                yield from descend(weight * share, smaller, depth + 1)

        for weight, rows in self._bridge.tables:
            ordered = (rows[sum(parts)] for parts in product(*offsets))
            yield from descend(weight, [summed((code(b), w) for b, w in row.items()) for row in ordered], 0)


class _Unions:
    """Unites a table's rows over each of some cases of its first group. Cases that start alike share work."""

    def __init__(self, cases: Iterable[Case], size: int, prior_bits: int, budget: Budget) -> None:
        self._size, self._prior_bits, self._budget = size, prior_bits, budget
        # A step adds one configuration, surviving or not, to an earlier step's union.
        self._steps: dict[tuple[int | None, int, bool], int] = {}
        self._ends: list[int] = []
        for focal, part in cases:
            step, alive = None, set(bitsets.members(part))
            for index in bitsets.members(focal):
                step = self._steps.setdefault((step, index, index in alive), len(self._steps))
            assert step is not None
            self._ends.append(step)

    def of(self, table: Table) -> list[Table]:
        stride, held, made = len(table) // self._size, 0, list[Table]()
        for earlier, index, is_alive in self._steps:
            rows = table[index * stride : (index + 1) * stride]
            if not is_alive:
                rows = [summed((bits & self._prior_bits, w) for bits, w in row.items()) for row in rows]
            if earlier is not None:
                self._budget.check(held + len(made[earlier][0]) * len(rows[0]))
                rows = list(map(_union, made[earlier], rows))
                held += len(rows[0])
            made.append(rows)
        return [made[end] for end in self._ends]


def _union(left: Draws, right: Draws) -> Draws:
    united: dict[int, Weight] = {}
    for a, v in left.items():
        for b, w in right.items():
            united[a | b] = united[a | b] + v * w if a | b in united else v * w
    return united


def _add(total: dict[int, Weight], draws: Draws, share: Weight) -> None:
    for bits, weight in draws.items():
        total[bits] = total[bits] + share * weight if bits in total else share * weight
