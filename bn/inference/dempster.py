"""Dempster's rule of conditioning, clique by clique.

A focal set of the joint is the acyclic join of its projections on the cliques, so what the evidence
leaves of it can be found by semijoins along the tree. A message tells, for each focal set of the
separator, which of its subsets survive the evidence beyond it, and how likely each is. The posterior
need not be decomposable, so the prior tables are never updated.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bn.errors import located
from bn.inference.sweep import Sweep
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame, braces
from bn.sets.limits import cost
from bn.sets.weights import Weight

# For each prior focal set, its non-empty surviving subsets, with their weights given that set.
Survivors = Mapping[Bitset, Mapping[Bitset, Weight]]


@dataclass(frozen=True, slots=True)
class Message:
    separator: Frame
    survivors: Survivors


def surviving(sweep: Sweep) -> Iterator[tuple[int, FocalSets]]:
    """The wanted cliques' marginals of what survives the evidence, root first. Each totals Pl(evidence)."""
    upward = _collect(sweep)
    downward: dict[int, list[Message | None]] = {sweep.root: []}
    for clique in (sweep.root, *(clique for clique in sweep.parents if clique in sweep.wanted)):
        inbox = upward[clique]
        onward = [child for child in inbox if child in sweep.wanted]
        settled = [*downward.pop(clique), *(inbox[child] for child in inbox if child not in sweep.wanted)]
        state = _absorb(sweep, clique, _observe(sweep, clique), settled)
        yield clique, _weigh(sweep.tables[clique], _absorb(sweep, clique, state, map(inbox.get, onward)))
        for child, others in _all_but_one(sweep, clique, state, onward, inbox):
            downward[child] = [_send(sweep.tables[clique], others, sweep.separators[child])]


def _collect(sweep: Sweep) -> list[dict[int, Message | None]]:
    """For each clique, the message from each child: None if there is no evidence that way."""
    upward: list[dict[int, Message | None]] = [{} for _ in sweep.tables]
    for clique, parent in reversed(list(sweep.parents.items())):
        upward[parent][clique] = None
        if clique in sweep.observed or clique in sweep.uncertain or any(upward[clique].values()):
            state = _absorb(sweep, clique, _observe(sweep, clique), upward[clique].values())
            upward[parent][clique] = _send(sweep.tables[clique], state, sweep.separators[clique])
    return upward


def _all_but_one(
    sweep: Sweep, clique: int, state: Survivors, children: Sequence[int], inbox: Mapping[int, Message | None]
) -> Iterator[tuple[int, Survivors]]:
    """For each child, the state with all the others' messages. Halving spares a hub quadratic time."""
    pending = [(state, children)] if children else []
    while pending:
        state, group = pending.pop()
        if len(group) == 1:
            yield group[0], state
            continue
        left, right = group[: len(group) // 2], group[len(group) // 2 :]
        for half, others in (left, right), (right, left):
            pending.append((_absorb(sweep, clique, state, map(inbox.get, others)), half))


def _observe(sweep: Sweep, clique: int) -> Survivors:
    table = sweep.tables[clique]
    parts = {focal: focal for focal in table.masses}
    for frame, values in sweep.observed.get(clique, ()):
        _, semijoin = table.frame.join(frame)
        parts = {focal: semijoin(part, values) for focal, part in parts.items()}
    state = {focal: {part: 1} for focal, part in parts.items() if part != EMPTY}
    return _absorb(sweep, clique, state, (_testimony(table, s) for s in sweep.uncertain.get(clique, ())))


def _testimony(table: FocalSets, source: FocalSets) -> Message:
    """Uncertain evidence is an observation of each of its focal sets, with that set's mass."""
    survivors = {
        key: summed((bitsets.intersection(key, focal), mass) for focal, mass in source.masses.items())
        for key in table.marginal(source.frame).masses
    }
    return Message(source.frame, survivors)


def _absorb(sweep: Sweep, clique: int, state: Survivors, messages: Iterable[Message | None]) -> Survivors:
    frame = sweep.tables[clique].frame
    for message in filter(None, messages):
        with located(f"conditioning the clique {braces(frame.names)}"):
            state = dict(_cut(sweep, frame, state, message))
    return state


def _cut(
    sweep: Sweep, frame: Frame, state: Survivors, message: Message
) -> Iterator[tuple[Bitset, Mapping[Bitset, Weight]]]:
    project, (_, semijoin) = frame.projection(message.separator), frame.join(message.separator)
    held = 0
    for focal, parts in state.items():
        key, each = project(focal), cost(bitsets.span(focal))
        allowed = message.survivors.get(key, {})
        sweep.budget.check(held + each * len(parts) * len(allowed))
        smaller = summed(
            (part if subset == key else semijoin(part, subset), v * w)
            for part, v in parts.items()
            for subset, w in allowed.items()
        )
        smaller.pop(EMPTY, None)
        held += each * len(smaller)
        if smaller:
            yield focal, smaller


def _send(table: FocalSets, state: Survivors, separator: Frame) -> Message:
    project = table.frame.projection(separator)
    survivors = {
        key: summed((project(part), share * w) for f, share in group for part, w in state.get(f, {}).items())
        for key, group in table.conditional(separator).items()
    }
    return Message(separator, survivors)


def _weigh(table: FocalSets, state: Survivors) -> FocalSets:
    pairs = ((part, table.masses[focal] * w) for focal, parts in state.items() for part, w in parts.items())
    return FocalSets(table.frame, summed(pairs))
