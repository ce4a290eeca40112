"""What the evidence on one side of a separator does to its focal sets.

A focal set of the joint is the acyclic join of its projections on the cliques, so what the evidence
leaves of it can be found by semijoins along the tree. A message tells, for each focal set of the
separator, which of its subsets survive the evidence beyond it, and how likely each is. The posterior
need not be decomposable, so the prior tables are never updated.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame
from bn.sets.limits import Budget, cost
from bn.sets.masses import Weight
from bn.sets.thinning import Thinned, Thinning, doubts, either, in_turn, thin

# For each prior focal set, its non-empty surviving subsets, with their weights given that set.
Survivors: TypeAlias = Mapping[Bitset, Mapping[Bitset, Weight]]


class Message(NamedTuple):
    """The survivors, before a thinning that is put off for as long as it can be."""

    frame: Frame
    survivors: Survivors
    thinning: Thinning = ()

    def listed(self, budget: Budget) -> Survivors:
        """The survivors after the thinning."""
        if not self.thinning:
            return self.survivors
        found, held = {}, 0
        for focal, parts in self.survivors.items():
            found[focal] = thin(parts, self.thinning, budget.less(held))
            held += len(found[focal])
        return found


def untouched(table: FocalSets) -> Message:
    return Message(table.frame, {focal: {focal: 1} for focal in table.masses})


def absorb(state: Message, message: Message, budget: Budget) -> Message:
    """What survives both. The message is on some of the state's variables."""
    if message.thinning:
        state, message = _with_thinning(state, message, budget)
    return Message(state.frame, dict(_cut(state, message, budget)), state.thinning)


def send(table: FocalSets, state: Message, separator: Frame, budget: Budget) -> Message:
    """The message from a clique with this prior, whose state holds the evidence from its other sides."""
    if separator == table.frame:
        return state
    projected = _projected(state, separator, budget)
    survivors = {
        key: summed((part, share * w) for focal, share in group for part, w in projected.get(focal, ()))
        for key, group in table.conditional(separator).items()
    }
    return Message(separator, survivors)


def weigh(table: FocalSets, state: Message, target: Frame, budget: Budget) -> FocalSets | Thinned:
    """The marginal of what survives. Its total is the weight of the evidence."""
    if state.thinning and target == table.frame:
        return Thinned(_weighed(table, state._replace(thinning=()), target, budget), state.thinning)
    return _weighed(table, state, target, budget)


def _with_thinning(state: Message, message: Message, budget: Budget) -> tuple[Message, Message]:
    """The same two, with no thinning left in the message."""
    if message.frame != state.frame:
        return state, Message(message.frame, message.listed(budget))
    # Mixtures multiply their terms, so one is applied now, unless its subsets are too many to list.
    if min(len(state.thinning), len(message.thinning)) > 1:
        if all(2 ** doubts(state.thinning, focal) <= budget.limit for focal in state.survivors):
            state = Message(state.frame, state.listed(budget))
        budget.check(len(state.thinning) * len(message.thinning) * state.frame.size)
    both = in_turn(state.thinning, message.thinning) if state.thinning else message.thinning
    return state._replace(thinning=both), message._replace(thinning=())


def _weighed(table: FocalSets, state: Message, target: Frame, budget: Budget) -> FocalSets:
    projected = _projected(state, target, budget).items()
    pairs = ((part, table.masses[focal] * w) for focal, parts in projected for part, w in parts)
    return FocalSets(target, summed(pairs))


def _cut(state: Message, message: Message, budget: Budget) -> Iterator[tuple[Bitset, dict[Bitset, Weight]]]:
    project, (_, semijoin) = state.frame.projection(message.frame), state.frame.join(message.frame)
    held = 0
    for focal, parts in state.survivors.items():
        key, each = project(focal), cost(bitsets.span(focal))
        allowed = message.survivors.get(key, {})
        budget.check(held + each * len(parts) * len(allowed))
        smaller = summed(
            (part if subset == key else semijoin(part, subset), v * w)
            for part, v in parts.items()
            for subset, w in allowed.items()
        )
        smaller.pop(EMPTY, None)
        held += each * len(smaller)
        if smaller:
            yield focal, smaller


def _projected(state: Message, onto: Frame, budget: Budget) -> dict[Bitset, list[tuple[Bitset, Weight]]]:
    """For each prior focal set, the projections of its survivors, each as often as it arises."""
    project, survivors = state.frame.projection(onto), state.survivors.items()
    if not state.thinning:
        return {focal: [(project(part), w) for part, w in parts.items()] for focal, parts in survivors}
    images = [project((index, 1))[0] for index in range(state.frame.size)]

    def shadows(part: Bitset, weight: Weight) -> dict[Bitset, Weight]:
        """A configuration of the smaller frame survives if any above it does."""
        above: list[list[int]] = [[] for _ in range(onto.size)]
        for index in bitsets.members(part):
            above[images[index]].append(index)
        thinning = [
            (share, [either(chances[index] for index in indices) for indices in above])
            for share, chances in state.thinning
        ]
        return thin({project(part): weight}, thinning, budget)

    return {
        focal: [pair for part, w in parts.items() for pair in shadows(part, w).items()]
        for focal, parts in survivors
    }
