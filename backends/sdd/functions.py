"""Each atom as a function of the choices alone.

Many programs are wide, and yet denote small functions: most of their proofs are subsumed, or most of their
tables are deterministic. The cost is then the size of the diagrams in a good order, whatever the width.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np

from backends.circuit.layers import ONE
from backends.circuit.model import CircuitModel, Draft, Outputs
from backends.model import Request
from backends.race import Entry
from backends.sdd.bdd import NODE_SECONDS, START_SECONDS, Bdd, Bdds, Graph, with_bdds
from backends.sdd.codes import Blocks
from backends.sdd.encoding import observations
from backends.sdd.orders import BY_TABLES, WALKS, Walk, heights_of, walk_order
from compile.errors import LimitError
from compile.logic.algebra import all_of, any_of
from compile.logic.formulas import Formulas
from compile.monitor import Monitor, Relay
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Ragged
from compile.program.structure import body_atoms, components

LITERAL_SECONDS = 3e-6  # to find an order
FEW_QUERIES = 8
MAX_LAG = 10.0
WATCH_VALUES = FAILS, HOLDS, UNDEFINED = range(3)

T = TypeVar("T")


def entries(request: Request, stages: Mapping[int, int] | None = None) -> list[Entry[CircuitModel]]:
    """A way to the request's circuit for each order. Choices of a lower stage come first in all of them."""
    return _entries(request, WALKS, lambda shared, walk, monitor: _circuit(shared, walk, stages, monitor))


def readers(
    program: GroundProgram,
    outcomes: Callable[[int], Sequence[int]],
    read: Callable[[Bdds, Blocks, Bdd, Monitor], T],
) -> list[Entry[T]]:
    """A way for each order to what is read from the diagram of the program's one query, while that lasts.

    The values of a choice are just its `outcomes`, which must include all that head a rule.
    """

    def query(bdds: Bdds, blocks: Blocks, roots: list[Bdd], monitor: Monitor) -> T:
        return read(bdds, blocks, roots[1], monitor)

    def way(shared: _Shared, walk: Walk, monitor: Monitor) -> T:
        shared.outcomes = outcomes
        shared.sizes[program.used_choices] = [len(outcomes(choice)) for choice in program.used_choices]
        return _read(query, shared, walk, None, monitor)

    return _entries(Request(program), [*WALKS, BY_TABLES], way)


def _entries(
    request: Request, walks: Sequence[Walk], way: Callable[["_Shared", Walk, Monitor], T]
) -> list[Entry[T]]:
    shared = cache(partial(_Shared, request))
    start = START_SECONDS + LITERAL_SECONDS * request.program.literal_count

    def run(walk: Walk, monitor: Monitor) -> T:
        return way(shared(), walk, monitor)

    return [Entry(f"a BDD, {walk.name}", partial(run, walk), start * walk.pace, walk.pace) for walk in walks]


def in_order(request: Request, walk: Walk, monitor: Monitor) -> CircuitModel:
    """The request's circuit in just one order."""
    return _circuit(_Shared(request), walk, None, monitor)


class _Shared:
    """What all the orders have in common.

    A *watch* is a further variable, which is made to agree with an atom. A row's evidence weighs its values,
    and the derivative in it is the atom's share. That saves a conjunction with the evidence for each query,
    but it adds to the width, unless the atom is a fact.
    """

    def __init__(self, request: Request) -> None:
        self.request, program = request, request.program
        self.roots = list(dict.fromkeys([*program.targets, *request.observable]))
        self.components = list(components(program, self.roots))
        self.heights = heights_of(program, self.components)
        facts = [query.atom for query in program.queries if self.heights[query.atom] == 1]
        is_worth_watching = len(facts) > FEW_QUERIES and (program.evidence or len(request.observable))
        watched = dict.fromkeys([*request.observable, *(facts if is_worth_watching else ())])
        self.watches = {atom: number for number, atom in enumerate(watched, len(program.choices))}
        self.asked = list(dict.fromkeys(query.atom for query in program.queries if query.atom not in watched))
        self.sizes = np.append(program.choice_table.weights.lengths, np.full(len(watched), len(WATCH_VALUES)))
        self.outcomes: Callable[[int], Sequence[int]] = lambda choice: range(self.sizes[choice])
        self.last_readers = dict.fromkeys(self.roots, len(self.components))  # the components, by atom
        for number, component in reversed(list(enumerate(self.components))):
            for atom in {other for own in component for other in body_atoms(program, own)}.difference(
                component
            ):
                self.last_readers.setdefault(atom, number)
        self.orders: list[list[int]] = []
        self.fewest_nodes = [np.inf] * (len(self.components) + 1)  # that any order has built, by component


class _Lag(Relay):
    """An order that has needed more nodes than another to get as far is held back."""

    seconds, behind = 0.0, 1.0

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        self.seconds += seconds
        super().spend(seconds, ahead=ahead + self.seconds * (min(self.behind**2, MAX_LAG) - 1), sure=sure)


def _circuit(shared: _Shared, walk: Walk, stages: Mapping[int, int] | None, monitor: Monitor) -> CircuitModel:
    def copy(bdds: Bdds, blocks: Blocks, roots: list[Bdd], _: Monitor) -> tuple[Blocks, Graph]:
        return blocks, bdds.graph(roots)

    blocks, graph = _read(copy, shared, walk, stages, monitor)
    with monitor.stage("sdd: export") as details:
        model = _export(shared, blocks, graph)
        details.update(nodes=model.size)
    model.announce(shared.request, monitor)
    return model


def _read(
    read: Callable[[Bdds, Blocks, list[Bdd], Monitor], T],
    shared: _Shared,
    walk: Walk,
    stages: Mapping[int, int] | None,
    monitor: Monitor,
) -> T:
    program = shared.request.program
    order = walk_order(program, shared.roots, shared.heights, shared.watches, walk)
    if stages:
        order.sort(key=stages.__getitem__)
    if order in shared.orders:
        raise LimitError("another walk gives the same order")
    shared.orders.append(order)
    blocks, lag = Blocks(order, shared.sizes), _Lag(monitor)

    def work(bdds: Bdds) -> T:
        return read(bdds, blocks, _compile(shared, blocks, lag, bdds), lag)

    with monitor.stage("sdd: compile") as details:
        details.update(order=walk.name, variables=blocks.bit_count)
        return with_bdds(work, blocks.bit_count, program.literal_count, lag)


def _compile(shared: _Shared, blocks: Blocks, monitor: _Lag, bdds: Bdds) -> list[Bdd]:
    """The evidence, and then each of the `asked` with it: where true, and where undefined."""
    program = shared.request.program

    def outcome(choice: int, index: int) -> Bdd:
        return blocks.value(bdds, choice, shared.outcomes(choice).index(index))

    formulas, observed = Formulas(program, bdds, outcome), observations(program)
    required, finished = list[Bdd](), [list[int]() for _ in range(len(shared.components) + 1)]
    for atom, number in shared.last_readers.items():
        finished[number].append(atom)
    for number, component in enumerate(shared.components):
        formulas.define(component, [atom for atom in component if atom in shared.last_readers])
        for atom in component:
            required += [formulas.observe(atom, value) for value in observed.get(atom, ())]
            if atom in shared.watches:
                required.append(any_of(bdds, list(_agreements(shared, blocks, bdds, formulas, atom))))
        for atom in finished[number]:
            del formulas.true[atom], formulas.possible[atom]
        fewest = shared.fewest_nodes[number] = min(shared.fewest_nodes[number], bdds.built)
        monitor.behind = (bdds.built + START_SECONDS / NODE_SECONDS) / (fewest + START_SECONDS / NODE_SECONDS)
        monitor.progress(number + 1, len(shared.components) + 1)
    evidence = all_of(bdds, required)
    cases = [case for atom in shared.asked for case in (formulas.true[atom], formulas.undefined(atom))]
    return [evidence, *(bdds.conjoin(evidence, case) for case in cases)]


def _agreements(
    shared: _Shared, blocks: Blocks, bdds: Bdds, formulas: Formulas[Bdd], atom: int
) -> Iterator[Bdd]:
    cases = formulas.has_value(atom, False), formulas.has_value(atom, True), formulas.undefined(atom)
    for value, case in zip(WATCH_VALUES, cases, strict=True):
        yield bdds.conjoin(blocks.value(bdds, shared.watches[atom], value), case)


def _export(shared: _Shared, blocks: Blocks, graph: Graph) -> CircuitModel:
    request, columns = shared.request, shared.request.program.choice_table.weights
    draft = Draft(len(columns.values), len(request.observable))
    watches = _watch_weights(draft, list(shared.watches), request.observable)
    weights = Ragged.concatenate([columns.with_values(draft.weights), Ragged.from_matrix(watches)])
    whole, *joint = blocks.circuit(graph, weights, draft).tolist()
    found = dict(zip(shared.asked, zip(joint[::2], joint[1::2], strict=True), strict=True))
    if others := list({query.atom: None for query in request.program.queries if query.atom not in found}):
        rows = np.array([shared.watches[atom] for atom in others]) - len(columns)
        leaves = watches[rows][:, [HOLDS, UNDEFINED]].ravel()
        shares = draft.products(leaves, draft.derivatives(np.array([whole]), np.array([ONE]), leaves))
        found.update(zip(others, zip(shares[::2], shares[1::2], strict=True), strict=True))
    true, undefined = np.array([found[query.atom] for query in request.program.queries], int).reshape(-1, 2).T
    return draft.finish(Outputs(true, undefined, np.full(len(true), whole), whole))


def _watch_weights(draft: Draft, watched: Sequence[int], observable: Sequence[int]) -> Ints:
    """A new node for each value of each watch, so that each has a derivative of its own."""
    factors = {atom: [[ONE, ONE]] for atom in watched}
    for atom, allows in zip(observable, draft.allows.tolist(), strict=True):
        factors[atom].append(allows)
    allowed = np.full((len(watched), 2), ONE)
    for turn in range(1, max(map(len, factors.values()), default=0)):  # an atom may be observable twice
        own = np.array([some[turn if turn < len(some) else 0] for some in factors.values()])
        allowed = draft.products(allowed.ravel(), own.ravel()).reshape(-1, 2)
    fails, holds = allowed.T
    left, right = np.column_stack([fails, holds, fails]), np.column_stack([np.full_like(allowed, ONE), holds])
    return draft.products(left.ravel(), right.ravel()).reshape(-1, len(WATCH_VALUES))
