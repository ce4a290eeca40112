"""One sweep through a tree of cliques and bridges: inward to a root, then outward to the targets.

Dempster's rule cuts each focal set down to the evidence. The geometric rule drops the sets that would be
cut, and differs in nothing else. For a focal observation of single values that is also conditioning by
composition. The paper makes a pass for each observation; collecting them all at the root needs only one.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeAlias

from bn.errors import located
from bn.graphs.junction import JunctionTree
from bn.inference.bridges import Bridge
from bn.inference.crossing import Crossing
from bn.inference.messages import Message, absorb, send, untouched, weigh
from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame, Variable, braces
from bn.sets.limits import Budget
from bn.sets.thinning import Thinned

Evidence: TypeAlias = Mapping[Variable, Bitset]
Survival: TypeAlias = FocalSets | Thinned


class Cliques(NamedTuple):
    """A junction tree with its marginals, and the most focal sets that a sweep may hold.

    The `bridges` are families that lie in no clique. They join parts of the tree that share no variable.
    """

    tree: JunctionTree
    tables: Sequence[FocalSets]
    limit: int
    bridges: Sequence[Bridge] = ()

    def marginal(self, frame: Frame) -> FocalSets:
        return self.tables[self.tree.home(frame.names)].marginal(frame)


def surviving(
    cliques: Cliques,
    evidence: Evidence,
    targets: Sequence[Frame],
    *,
    cuts: bool,
    uncertain: Sequence[FocalSets] = (),
) -> list[Survival]:
    """Each target's marginal of what survives. It totals Pl(evidence) if the rule `cuts`, or else Bel."""
    sweep = _Sweep(cliques, cuts)
    for variable, values in evidence.items():
        sweep.observe(FocalSets(Frame([variable]), {values: 1}))
    for source in uncertain:
        sweep.observe(source)
    return sweep.marginals(targets)


class _Sweep:
    """The nodes are tables and bridges, known by their positions. A bridge's neighbours are all tables."""

    def __init__(self, cliques: Cliques, cuts: bool) -> None:
        self._cliques, self._cuts = cliques, cuts
        self._budget = Budget(cliques.limit, remedy="observe fewer variables")
        self._tables = dict(enumerate(cliques.tables))
        self._bridges: dict[int, Bridge] = {}
        self._separators: list[dict[int, Frame]] = [{} for _ in cliques.tables]  # by neighbour
        self._ports: dict[Frame, int] = {}
        self._testimony: dict[int, list[Message]] = {}
        for one, other in cliques.tree.links:
            if (shared := self._tables[one].frame.shared_with(self._tables[other].frame)).names:
                self._link(one, other, shared)
        for bridge in cliques.bridges:
            ends = {self._port(end): end for end in bridge.ends}
            self._bridges[node := self._new_node()] = bridge
            for port, end in ends.items():
                self._link(node, port, end)

    def observe(self, source: FocalSets) -> None:
        """Uncertain evidence is an observation of each of its focal sets, with that set's mass."""
        home, survivors = self._home(source.frame), {}
        for key in self._tables[home].marginal(source.frame).masses:
            parts = ((bitsets.intersection(key, focal), mass) for focal, mass in source.masses.items())
            survivors[key] = summed(pair for pair in parts if self._cuts or pair[0] == key)
        self._testimony.setdefault(home, []).append(Message(source.frame, survivors))

    def marginals(self, targets: Sequence[Frame]) -> list[Survival]:
        asked: dict[int, list[Frame]] = {}
        for target in targets:
            asked.setdefault(self._home(target), []).append(target)
        parents = self._rooted(root := next(iter(asked)))
        wanted = set(asked)
        inboxes: list[dict[int, Message]] = [{} for _ in self._separators]  # only from where evidence lies
        for node, parent in reversed(parents.items()):
            if node in wanted:
                wanted.add(parent)
            if inboxes[node] or node in self._testimony:
                [(_, inboxes[parent][node])] = self._messages(node, inboxes[node], [parent])
        found: dict[Frame, Survival] = {}
        for node in filter(wanted.__contains__, [root, *parents]):
            onward = [
                other for other in self._separators[node] if other in wanted and other != parents.get(node)
            ]
            for child, message in self._messages(node, inboxes[node], onward):
                inboxes[child][node] = message
            if node in asked:
                found.update(zip(asked[node], self._answers(node, inboxes[node], asked[node]), strict=True))
            inboxes[node] = {}
        return [found[target] for target in targets]

    def _messages(
        self, node: int, inbox: Mapping[int, Message], receivers: Sequence[int]
    ) -> Iterator[tuple[int, Message]]:
        """For each receiver, the message of the evidence on the node's other sides, if there is any."""
        if node not in self._testimony and len(inbox) <= 1:
            receivers = [receiver for receiver in receivers if inbox and receiver not in inbox]
        if not receivers:
            return
        separators = self._separators[node]
        if node in self._bridges:
            priors = {separators[port]: self._tables[port] for port in separators}
            crossing = Crossing(self._bridges[node], priors, self._budget, cuts=self._cuts)
            incoming = {separators[port]: message for port, message in inbox.items()}
            yield from ((port, crossing.message(separators[port], incoming)) for port in receivers)
            return
        listening = set(receivers)
        with self._located(node):
            state = self._absorbed(self._observed(node), (inbox[n] for n in inbox if n not in listening))
            for receiver, others in self._all_but_one(state, receivers, inbox):
                yield receiver, send(self._tables[node], others, separators[receiver], self._budget)

    def _answers(self, node: int, inbox: Mapping[int, Message], targets: Iterable[Frame]) -> list[Survival]:
        with self._located(node):
            state = self._absorbed(self._observed(node), inbox.values())
            return [weigh(self._tables[node], state, target, self._budget) for target in targets]

    def _located(self, node: int) -> AbstractContextManager[None]:
        return located(f"conditioning the clique {braces(self._tables[node].frame.names)}")

    def _all_but_one(
        self, state: Message, receivers: Sequence[int], inbox: Mapping[int, Message]
    ) -> Iterator[tuple[int, Message]]:
        """For each receiver, the state with all the others' messages. Halving spares a hub quadratic time."""
        if len(receivers) == 1:
            yield receivers[0], state
            return
        left, right = receivers[: len(receivers) // 2], receivers[len(receivers) // 2 :]
        for half, others in (left, right), (right, left):
            informed = self._absorbed(state, (inbox[other] for other in others if other in inbox))
            yield from self._all_but_one(informed, half, inbox)

    def _observed(self, node: int) -> Message:
        return self._absorbed(untouched(self._tables[node]), self._testimony.get(node, ()))

    def _absorbed(self, state: Message, messages: Iterable[Message]) -> Message:
        for message in messages:
            state = absorb(state, message, self._budget)
        return state

    def _rooted(self, root: int) -> dict[int, int]:
        """Each other node's parent, outward from the root. A part that is not connected hangs on the root."""
        parents: dict[int, int] = {}
        for start in (node for node in [root, *self._tables] if node not in parents):
            if start != root:
                self._link(root, start, Frame([]))
            parents[start], queue = root, [start]
            for node in queue:
                fresh = [other for other in self._separators[node] if other not in parents]
                parents |= dict.fromkeys(fresh, node)
                queue += fresh
        del parents[root]
        return parents

    def _home(self, frame: Frame) -> int:
        return self._ports[frame] if frame in self._ports else self._cliques.tree.home(frame.names)

    def _port(self, frame: Frame) -> int:
        """A table on just these variables, where the messages of bridges meet without being listed."""
        if frame not in self._ports:
            port = home = self._home(frame)
            if self._tables[home].frame != frame:
                self._tables[port := self._new_node()] = self._cliques.marginal(frame)
                self._link(port, home, frame)
            self._ports[frame] = port
        return self._ports[frame]

    def _new_node(self) -> int:
        self._separators.append({})
        return len(self._separators) - 1

    def _link(self, one: int, other: int, separator: Frame) -> None:
        self._separators[one][other] = self._separators[other][one] = separator
