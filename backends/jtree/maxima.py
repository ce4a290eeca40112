"""Maxima over some variables: the likeliest values of the queries, and the best sum of tables."""

from collections.abc import Sequence

import numpy as np

from backends.jtree.indicators import with_indicators
from backends.jtree.model import CHUNK_ENTRIES, MAX_MEMORY
from backends.jtree.network import Condition, Factors, Network
from backends.jtree.ordering import MAX_TERMS, MAX_WIDTH, TooWide, eliminate
from backends.jtree.plan import make_plan
from backends.jtree.propagation import Propagation
from backends.jtree.rules import CERTAIN
from backends.jtree.schedule import Batches, Schedule, make_batches, term_count
from backends.jtree.templates import Conditional, Given, Layout, Pattern, Source, values_of
from backends.jtree.translation import TRANSLATION_SECONDS, Translator
from backends.jtree.worlds import choose_entries, greatest
from backends.kernels import Array
from backends.model import Optimum
from backends.numbers import Gains, Logarithms
from backends.protocol import Unsuitable
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Mask, offsets_of

LOGARITHM_COST = 10  # of a term, in terms of floats
LEAST_SECONDS = 1e-6
NUMBERS = Logarithms()


def most_probable(program: GroundProgram, monitor: Monitor) -> Optimum:
    """The jointly most probable values of the queries, as 1 or 0, with everything else summed out.

    The optimum's `value` is the logarithm of their probability together with the evidence.
    Raises `TooWide` if the order that this needs is too wide, and `ImpossibleEvidence`.
    """
    with monitor.stage("jtree: maximise"):
        tree = _Maximising(program, monitor, is_exact=True)
        with NUMBERS.guarded():
            run = tree.run(np.full((len(program.queries), 1), -1), keep=True)
            if np.isneginf(value := float(run.log_evidence[0])):
                raise ImpossibleEvidence
            chosen = choose_entries(run, 1, greatest)
        return Optimum(value, tree.queries.holds(tree.batches.schedule.plan, chosen)[:, 0].astype(int))


class Relaxation:
    """`Relaxed` bounds on `most_probable`."""

    def __init__(self, program: GroundProgram, monitor: Monitor) -> None:
        with monitor.stage("jtree: relax"):
            self._tree = _Maximising(program, monitor, is_exact=False)
        schedule = self._tree.batches.schedule
        self._rows = max(1, int(CHUNK_ENTRIES / schedule.memory()))
        self.seconds = LEAST_SECONDS + LOGARITHM_COST * schedule.seconds_for_a_row

    def __call__(self, values: Array) -> Array:
        with NUMBERS.guarded():
            chunks = (values[start : start + self._rows].T for start in range(0, len(values), self._rows))
            return np.concatenate([np.zeros(0), *(self._tree.run(chunk).log_evidence for chunk in chunks)])


def best_sum(
    sizes: Sequence[int], scopes: Sequence[Sequence[int]], tables: Sequence[Array], monitor: Monitor
) -> Ints:
    """The values of variables of these sizes that give the greatest sum of the tables' entries.

    Each table has an axis for each variable of its scope. Tables of fractions are added with no rounding.
    Raises `TooWide` if the scopes are too wide.
    """
    with monitor.stage("jtree: maximise"):
        starts, alike = (
            offsets_of(np.array([table.size for table in tables], int)),
            dict[tuple[int, ...], list[int]](),
        )
        for number, table in enumerate(tables):
            alike.setdefault(table.shape, []).append(number)
        factors = [
            Factors(
                Given(shape, Source.PARAMETERS),
                np.array([scopes[n] for n in own], np.intp),
                starts[own, None],
            )
            for shape, own in alike.items()
        ]
        conditions = [(variable, 0) for variable in range(len(sizes))]
        network, variables = with_indicators(Network(sizes, {}, factors), conditions, Source.ASKED)
        batches = _batches(network, np.ones(len(sizes), bool), monitor, is_exact=True)
        entries = np.concatenate([np.zeros(0), *map(np.ravel, tables)])[:, None]
        inputs = {Source.PARAMETERS: entries, Source.ASKED: np.zeros((sum(sizes), 1), entries.dtype)}
        run = Propagation(batches, Gains(), inputs, keep=True)
        chosen, values = choose_entries(run, 1, greatest), np.zeros(len(sizes), int)
        for own, places in variables.leaves(batches.schedule.plan):
            values[variables.entries.owners[places[:, 0]]] = chosen[own, 0]
        return values


class _Maximising:
    """A program's tree, with a maximum in place of the sum over each variable that the queries decide."""

    def __init__(self, program: GroundProgram, monitor: Monitor, is_exact: bool) -> None:
        monitor.spend(TRANSLATION_SECONDS * program.literal_count)
        atoms = [query.atom for query in program.queries]
        translator = Translator(program, atoms, varying=False, worlds=False)
        if program.constraints or not program.is_normal or not translator.is_stratified:
            raise Unsuitable("jtree takes maxima only of stratified programs")
        network, conditions = _decided(*translator.translate(monitor, hubs=False))
        network, self.queries = with_indicators(network, conditions, Source.OBSERVED)
        maximised = np.zeros(len(network.sizes), bool)
        maximised[[variable for variable, _ in conditions]] = True
        self.batches = _batches(network, maximised, monitor, is_exact)
        with NUMBERS.guarded():
            self._parameters = translator.parameters.compute(
                NUMBERS.weights(program.choice_table)[:, None], NUMBERS
            )

    def run(self, values: Array, keep: bool = False) -> Propagation:
        inputs = {
            Source.PARAMETERS: self._parameters,
            Source.OBSERVED: NUMBERS.encode(self.queries.allowed(values)),
        }
        return Propagation(self.batches, NUMBERS, inputs, keep=keep)


def _decided(network: Network, conditions: list[Condition]) -> tuple[Network, list[Condition]]:
    """The same conditions, on variables whose values they tell apart. Other variables get a coarser copy."""
    masks: dict[int, dict[int, int]] = {}
    for variable, mask in conditions:
        masks.setdefault(variable, {}).setdefault(mask, len(masks[variable]))
    sizes, renamed = list(network.sizes), dict[Condition, Condition]()
    copies: dict[tuple[int, ...], list[tuple[int, int]]] = {}
    for variable, own in masks.items():
        classes = _classes(sizes[variable], list(own))
        if len(classes) < sizes[variable]:
            copies.setdefault(classes, []).append((variable, len(sizes)))
            for mask in own:
                renamed[variable, mask] = len(sizes), sum(1 << n for n, c in enumerate(classes) if c & mask)
            sizes.append(len(classes))
    factors = [_copying(classes, np.array(pairs)) for classes, pairs in copies.items()]
    return Network(sizes, network.cycles, [*network.factors, *factors]), [
        renamed.get(c, c) for c in conditions
    ]


def _classes(size: int, masks: Sequence[int]) -> tuple[int, ...]:
    """The sets of values that lie in the same masks."""
    labels: list[list[int]] = [[] for _ in range(size)]
    for number, mask in enumerate(masks):
        for value in values_of(mask, size):
            labels[value].append(number)
    classes: dict[tuple[int, ...], int] = {}
    for value, label in enumerate(map(tuple, labels)):
        classes[label] = classes.get(label, 0) | 1 << value
    return tuple(classes.values())


def _copying(classes: tuple[int, ...], pairs: Ints) -> Factors:
    """Tables that give the second variable of each pair the class of the first's value."""
    layout = Layout(
        (sum(classes).bit_length(),), [Pattern((mask,), (n,), True) for n, mask in enumerate(classes)]
    )
    # A copy with one value needs no axis in the table.
    scopes = pairs if len(classes) > 1 else pairs[:, :1]
    return Factors(
        Conditional(layout, tuple(range(len(classes)))), scopes, np.full((len(pairs), len(classes)), CERTAIN)
    )


def _batches(network: Network, maximised: Mask, monitor: Monitor, is_exact: bool) -> Batches:
    elimination = eliminate(network, monitor, LOGARITHM_COST, maximised if is_exact else None)
    if elimination.width <= MAX_WIDTH and elimination.entries * LOGARITHM_COST <= MAX_TERMS:
        plan = make_plan(network, elimination, maximised)
        if term_count(plan, signed=False) * LOGARITHM_COST <= MAX_TERMS:
            schedule = Schedule(plan, np.zeros(0, np.intp), signed=False, whole=True)
            if schedule.memory(keep=is_exact) <= MAX_MEMORY / 4:
                monitor.spend(schedule.overhead + LOGARITHM_COST * schedule.seconds_for_a_row, sure=True)
                return make_batches(schedule)
    raise TooWide.of(elimination)
