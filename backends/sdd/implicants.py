"""The minimal proofs of a query, which are the prime implicants of its diagram.

They are kept as a zero-suppressed diagram, in which millions can be counted and ranked (Rauzy, 1993). A prime
implicant of a node either says nothing about the node's choice, and is then one of the conjunction of all the
children. Or it narrows the choice, and is one of the conjunction of the children that are left, but not of a
wider conjunction (Coudert and Madre, 1992).

In a fault tree without negation, each such conjunction is just one child. In a Bayesian network there may be
far more of them than nodes. Then only those are explored that the best proofs need, and there is no count.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from heapq import heappop, heappush, nlargest
from itertools import chain, combinations, count
from math import inf
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np

from backends.proofs import Assumption, Pick, Proofs, Wanted, cost, useful_picks
from backends.race import Entry
from backends.sdd import families, functions
from backends.sdd.bdd import FALSE, TRUE, Bdd, Bdds, Graph, Zdds, with_zdds
from backends.sdd.codes import Blocks
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

BRANCH_SECONDS, AT_ONCE = 1.5e-6, 1_000
# All the conjunctions are explored if they are no more than so many, and so many for each node and proof.
FEW_CONJUNCTIONS, CONJUNCTIONS_FOR_EACH = 10_000, 4
CONJOINED = 2  # members of a conjunction, for its bound: one is far too weak, and three are often too dear

_Branches: TypeAlias = tuple[int, ...]


def entries(program: GroundProgram, wanted: Wanted) -> list[Entry[Proofs]]:
    """A way to the proofs for each order of the choices."""
    useful, sizes = cache(partial(useful_picks, program)), list[int]()
    variables = cache(lambda choice: _Variable(program, choice, useful()[choice]))

    def read(bdds: Bdds, blocks: Blocks, root: Bdd, monitor: Monitor) -> Proofs:
        def spend(seconds: float) -> None:
            monitor.spend(seconds, sure=size == min(sizes))  # the smallest diagram is by far the best bet

        sizes.append(size := root.node_count())
        nodes = _Nodes(bdds, blocks, variables, spend)
        top, splits = (
            nodes.number(root),
            nodes.splits(FEW_CONJUNCTIONS + CONJUNCTIONS_FOR_EACH * (size + wanted.most)),
        )
        if splits is None:
            return _BestFirst(nodes).run(top, wanted, monitor)
        return _proofs(splits, top, wanted, monitor)

    return functions.readers(program, lambda choice: variables(choice).outcomes, read)


class _Narrowing:
    """What an implicant says about one choice. Just the conjunction of the branches `left` counts."""

    def __init__(self, assumption: Assumption | None, left: _Branches) -> None:
        self.assumption, self.left = assumption, left
        self.cost = cost(assumption.chance) if assumption else 0


class _Variable:
    """A choice, with a branch for each useful outcome and one for all the others that can happen."""

    def __init__(self, program: GroundProgram, choice: int, useful: set[Pick]) -> None:
        chances, read = program.choices[choice], sorted({pick.outcome for pick in useful})
        others = [o for o, p in enumerate((*chances.probabilities, chances.rest)) if p and o not in read]
        self.outcomes, self._program = [*read, *others[:1]], program
        takes, self._denials = (
            {b: pick for b, o in enumerate(read) if (pick := Pick(choice, o, holds)) in useful}
            for holds in (True, False)
        )
        self._takes = {b: _Narrowing(Assumption.of(program, [pick]), (b,)) for b, pick in takes.items()}
        # An outcome that can only help adds nothing to a conjunction with one that does nothing.
        self._idle = takes.keys() - self._denials.keys() if others else set()
        self._denying = cache(self._deny)
        self.silence = self._denying(frozenset())
        self._taking = [(own, (self.silence,)) for own in self._takes.values()]

    def narrowings(self, children: Sequence[int]) -> Iterator[tuple[_Narrowing, tuple[_Narrowing, ...]]]:
        """Each that says something and may be of use, with those that say one thing less."""
        yield from self._taking
        if not self._denials:
            return
        # Denying a branch is of no use unless all the branches to the same child are denied.
        alike: dict[int, set[int]] = {}
        for branch, child in enumerate(children):
            alike.setdefault(child, set()).add(branch)
        groups = {child: g for child, g in alike.items() if child != TRUE and g <= self._denials.keys()}
        forced = [groups.pop(FALSE)] if FALSE in groups else []
        for size in range(not forced, len(groups) + 1):
            for optional in combinations(groups.values(), size):
                denied = frozenset[int]().union(*forced, *optional)
                left = set(range(len(children))) - denied
                if len(left) > 1 or not left <= self._takes.keys():
                    yield self._denying(denied), tuple([self._denying(denied - group) for group in optional])

    def _deny(self, denied: frozenset[int]) -> _Narrowing:
        picks = [self._denials[branch] for branch in sorted(denied)]
        left = tuple(b for b in range(len(self.outcomes)) if b not in denied and b not in self._idle)
        return _Narrowing(Assumption.of(self._program, picks) if picks else None, left)


class _Split(NamedTuple):
    """A conjunction's prime implicants, in terms of those of conjunctions below it. All go by numbers."""

    level: int
    number: int
    silent: int
    narrowed: list[tuple[_Narrowing, int, list[int]]]  # where each narrowing leads, and the wider ones


class _Nodes:
    """The nodes of a diagram by number, with a child for each branch. `FALSE` and `TRUE` come first."""

    def __init__(
        self,
        bdds: Bdds,
        blocks: Blocks,
        variables: Callable[[int], _Variable],
        spend: Callable[[float], None],
    ) -> None:
        self._bdds, self._blocks, self._variables, self._spend = bdds, blocks, variables, spend
        self._nodes, self._numbers, self._work = (
            [bdds.false, bdds.true],
            {bdds.false: FALSE, bdds.true: TRUE},
            0,
        )

    def spend(self, branches: int) -> None:
        self._work += branches
        if self._work >= AT_ONCE:
            self._spend(BRANCH_SECONDS * self._work)
            self._work = 0

    def number(self, node: Bdd) -> int:
        if (number := self._numbers.setdefault(node, len(self._nodes))) == len(self._nodes):
            self._nodes.append(node)
        return number

    def branches(self, number: int) -> tuple[int, _Variable, list[int]]:
        """A node's level, its choice and its children."""
        level, choice, children = self._blocks.branches(self._nodes[number])
        self.spend(len(children))
        return level, self._variables(choice), list(map(self.number, children))

    def conjunction(self, numbers: Collection[int]) -> int:
        self.spend(len(numbers))
        if FALSE in numbers:
            return FALSE
        return self.number(reduce(self._bdds.conjoin, map(self._nodes.__getitem__, numbers)))

    def splits(self, most: int) -> list[_Split] | None:
        """Those of all the nodes and of the conjunctions that they need, unless there are more than `most`.

        The lowest come first, since one conjunction near the root may be too large to make.
        """

        def target(narrowing: _Narrowing) -> int:
            left = narrowing.left
            return children[left[0]] if len(left) == 1 else self.conjunction([children[b] for b in left])

        found, pending, built = (
            list[_Split](),
            list[tuple[int, int, _Variable, list[int]]](),
            self._bdds.built,
        )
        while True:
            while (number := TRUE + 1 + len(found) + len(pending)) < len(self._nodes):
                level, variable, children = self.branches(number)
                heappush(pending, (-level, number, variable, children))
            if not pending:
                return found
            if max(number, self._bdds.built - built) > most:
                return None
            height, number, variable, children = heappop(pending)
            silent = target(variable.silence)
            narrowed = [
                (own, below, [target(other) for other in wider if other is not variable.silence])
                for own, wider in variable.narrowings(children)
                if (below := target(own)) not in (FALSE, silent)
            ]
            found.append(_Split(-height, number, silent, narrowed))


def _proofs(splits: Iterable[_Split], root: int, wanted: Wanted, monitor: Monitor) -> Proofs:
    """The root's prime implicants. A conjunction that has no split is taken to have none."""
    upwards = sorted(splits, key=itemgetter(0), reverse=True)
    used = list({own: None for split in reversed(upwards) for own, _, _ in split.narrowed})
    places = {own: place for place, own in enumerate(used)}

    def family(zdds: Zdds) -> Graph:
        implicants: dict[int, Bdd] = {TRUE: zdds.base}
        for _, number, silent, narrowed in upwards:
            found = needless = implicants.get(silent, zdds.empty)
            if len(narrowed) > 1:
                narrowed.sort(key=lambda item: -places[item[0]])
            for own, below, wider in narrowed:
                tails: Bdd = implicants.get(below, zdds.empty)
                tails -= needless
                for other in wider:
                    tails -= implicants.get(other, zdds.empty)
                found = zdds.node(places[own], tails, found)
            implicants[number] = found
        return zdds.graph(implicants.get(root, zdds.empty))

    graph = with_zdds(family, len(used), len(upwards), monitor)
    assumptions = [own.assumption for own in used if own.assumption]
    costs = np.array([own.cost for own in used], float)
    lengths = np.array([len(assumption.picks) for assumption in assumptions], int)
    return Proofs(assumptions, families.cheapest(graph, costs, lengths, wanted), families.size(graph))


class _BestFirst:
    """Explores conjunctions from the most promising on, until no other can be part of a wanted proof.

    A *state* is a conjunction that is kept as a set of nodes, which takes no work to make.
    """

    def __init__(self, nodes: _Nodes) -> None:
        self._nodes, self._branches = nodes, cache(nodes.branches)
        self._members = [frozenset([FALSE]), frozenset[int]()]
        self._states = {members: state for state, members in enumerate(self._members)}
        self._bounds: dict[int, float] = {FALSE: inf, TRUE: 0}  # of nodes
        self._joint_bound = cache(self._bound_together)
        self._children = cache(self._step)

    def run(self, node: int, wanted: Wanted, monitor: Monitor) -> Proofs:
        root, ages, cheapest, steps = self._state([node]), count(0, -1), dict[int, int](), AT_ONCE
        pending: list[tuple[float, int, int, int, _Narrowing]] = []
        explored: dict[int, dict[_Narrowing, int]] = {}

        def reach(state: int, spent: int) -> None:
            if state > TRUE and spent < cheapest.get(state, inf):
                cheapest[state], (_, variable, children) = spent, self._children(state)
                for own, bound in self._options(variable, children, list(map(self._joint_bound, children))):
                    heappush(pending, (spent + bound, next(ages), spent, state, own))

        reach(root, 0)
        while True:
            for _ in range(steps):
                if pending:
                    *_, spent, state, own = heappop(pending)
                    children = self._children(state)[2]
                    below = self._state(node for b in own.left for node in self._members[children[b]])
                    explored.setdefault(state, {})[own] = below
                    reach(below, spent + own.cost)
            found = _proofs([self._split(*item) for item in explored.items()], root, wanted, monitor)
            if not pending:
                return found
            is_enough = len(found.rows) == wanted.most
            if (cost(found.probability(wanted.most - 1)) if is_enough else wanted.max_cost) <= pending[0][0]:
                return found._replace(total=None)
            steps *= 2

    def _split(self, state: int, below: Mapping[_Narrowing, int]) -> _Split:
        level, variable, children = self._children(state)
        narrowed = [
            (own, below[own], [below.get(other, FALSE) for other in wider])
            for own, wider in variable.narrowings(children)
            if own in below
        ]
        return _Split(level, state, below.get(variable.silence, FALSE), narrowed)

    def _state(self, nodes: Iterable[int]) -> int:
        members = frozenset(nodes) - {TRUE}
        self._nodes.spend(1 + len(members) // 4)
        if FALSE in members:
            return FALSE
        if (state := self._states.setdefault(members, len(self._members))) == len(self._members):
            self._members.append(members)
        return state

    def _step(self, state: int) -> tuple[int, _Variable, list[int]]:
        """The level of a state's first choice, that choice, and what is left of the state on each branch."""
        members = {node: self._branches(node) for node in self._members[state]}
        level, variable, _ = min(members.values(), key=itemgetter(0))
        later = [node for node, own in members.items() if own[0] > level]
        branches = zip(*(own[2] for own in members.values() if own[0] == level), strict=True)
        return level, variable, [self._state([*later, *nodes]) for nodes in branches]

    def _options(
        self, variable: _Variable, children: Sequence[int], bounds: Sequence[float]
    ) -> Iterator[tuple[_Narrowing, float]]:
        """The narrowings that may lead to an implicant, each with a lower bound on its cost."""
        for own, _ in chain([(variable.silence, ())], variable.narrowings(children)):
            self._nodes.spend(1)
            if (bound := max([bounds[branch] for branch in own.left])) < inf:
                yield own, own.cost + bound

    def _bound_together(self, state: int) -> float:
        """A conjunction costs at least as much as that of its dearest few members."""
        dearest = nlargest(CONJOINED, self._members[state], key=self._bound)
        return self._bound(self._nodes.conjunction(dearest or [TRUE]))

    def _bound(self, root: int) -> float:
        """The cost of a node's best implicant, if that could differ with the outcomes that it leaves open."""
        bounds, pending = self._bounds, [root]
        while pending:
            if (node := pending.pop()) not in bounds:
                _, variable, children = self._branches(node)
                if missing := [child for child in children if child not in bounds]:
                    pending += [node, *missing]
                else:
                    options = self._options(variable, children, [bounds[child] for child in children])
                    bounds[node] = min([bound for _, bound in options], default=inf)
        return bounds[root]
