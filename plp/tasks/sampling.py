"""Independent worlds, drawn exactly from the distribution given the evidence."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, cast

import numpy as np

from backends import planner
from backends.model import UNMADE, Request, Sampler
from backends.sample.worlds import draw_outcomes, truth_table
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram, Query
from compile.program.ragged import Ints, Mask
from compile.program.structure import restrict
from plp.grounding.grounder import ground
from plp.language.asking import ask_everything, require_probabilities
from plp.language.asp.program import AnswerSetProgram
from plp.language.distributions.laws import NeedsValues
from plp.language.program import EVIDENCE, QUERY
from plp.tasks.lazy_sampling import lazy_worlds, require_drawable
from plp.tasks.preparing import Job, has_clause, naming_conflicts, own_row, require_stratified

BATCH_CELLS = 20_000_000  # worlds at a time, times the choices and the atoms
TRIAL_WORLDS, TRIAL_CELLS = 2**16, 2_000_000
FEWEST_ACCEPTED = 8  # of the trial's worlds, to trust the rate of rejection
MAX_REJECTED_CELLS = 100_000_000  # a second or two


class Samples(NamedTuple):
    atoms: list[str]
    values: Mask  # a row for each world
    seed: int

    def worlds(self) -> list[dict[str, bool]]:
        return [dict(zip(self.atoms, row, strict=True)) for row in self.values.tolist()]


def sample(job: Job, count: int, seed: int | None, monitor: Monitor) -> Samples:
    """The values of the queries in `count` worlds.

    With no query, the atoms are the uncertain ones that the evidence depends on, or else all uncertain ones.
    """
    require_probabilities(job.program)
    seed = secrets.randbits(32) if seed is None else int(seed)
    try:
        program = _ground(job, monitor)
    except (LimitError, NeedsValues) as obstacle:
        if isinstance(job.program, AnswerSetProgram):  # clingo cannot ground a world as it is drawn
            raise
        require_drawable(job, obstacle)
        program = None
    if program is None:  # outside the handler, which would keep the abandoned grounding in memory
        return _sample_lazily(job, count, seed, monitor)
    require_stratified(program, "sample")
    random, atoms = np.random.default_rng(seed), [query.atom for query in program.queries]
    batches = [np.zeros((0, len(atoms)), bool)]
    with naming_conflicts(program):
        draw = _drawer(program, count, job.backend, random, monitor)
        with monitor.stage("sample") as details:
            size = 1 + BATCH_CELLS // (1 + len(program.choices) + program.atom_count // 8)
            for start in range(0, count, size):
                batches.append(truth_table(program, draw(min(size, count - start)), atoms))
                monitor.progress(start + len(batches[-1]), count)
            details.update(worlds=count, seed=seed)
    return Samples([query.name for query in program.queries], np.concatenate(batches), seed)


def _sample_lazily(job: Job, count: int, seed: int, monitor: Monitor) -> Samples:
    """The atoms are the instances of the queries that some world has."""
    worlds = []
    with monitor.stage("sample lazily") as details:
        for world in islice(lazy_worlds(job, np.random.default_rng(seed), monitor), count):
            worlds.append(world)
            monitor.progress(len(worlds), count)
        details.update(worlds=count, seed=seed)
    atoms = list(dict.fromkeys(chain.from_iterable(worlds)))
    values = np.array([[world.get(atom, False) for atom in atoms] for world in worlds], bool)
    return Samples(atoms, values.reshape(count, len(atoms)), seed)


def _ground(job: Job, monitor: Monitor) -> GroundProgram:
    if has_clause(job.program, QUERY):
        return ground(job.program, replace(job.options, merge=True), monitor)
    if has_clause(job.program, *EVIDENCE):
        # Atoms that nothing asks for are shown too, so each needs all its rules.
        program = ground(job.program, replace(job.options, keep_relevant=True), monitor)
    else:
        program = ground(ask_everything(job.program), job.options, monitor)
    uncertain = (
        atom for atom, rules in program.definitions.items() if rules[0].body or rules[0].choice is not None
    )
    return replace(program, queries=[Query(program.names[a], a) for a in uncertain if a in program.names])


def _drawer(
    program: GroundProgram, count: int, backend: str, random: np.random.Generator, monitor: Monitor
) -> Callable[[int], Ints]:
    """A function that gives the outcomes of so many worlds. Only what the evidence reads needs a model."""
    if not program.evidence:
        return lambda size: draw_outcomes(program, size, random)
    observed = restrict(replace(program, queries=()), [seen.atom for seen in program.evidence])
    if backend == "auto" and (rate := _acceptance(observed, count, random)):
        return lambda size: _reject(observed, size, rate, random)
    model = cast(Sampler, planner.build(Request(observed, sampled=True), monitor, backend))

    def draw(size: int) -> Ints:
        given = model.sample(*own_row(observed), size, random)
        return np.where(given == UNMADE, draw_outcomes(program, size, random), given)

    return draw


def _acceptance(program: GroundProgram, count: int, random: np.random.Generator) -> float | None:
    """The share of worlds that fit the evidence, if that is enough to find `count` of them by rejection."""
    cells = 1 + len(program.choices)
    size = int(np.clip(TRIAL_CELLS // cells, 4 * FEWEST_ACCEPTED, min(TRIAL_WORLDS, 1_000 * (1 + count))))
    accepted = len(_fitting(program, draw_outcomes(program, size, random)))
    is_quick = 2 * accepted > size or count * size * cells <= MAX_REJECTED_CELLS * accepted
    return accepted / size if accepted >= FEWEST_ACCEPTED and is_quick else None


def _reject(program: GroundProgram, count: int, rate: float, random: np.random.Generator) -> Ints:
    found, missing = list[Ints](), count
    while missing > 0:
        size = min(round(2 * missing / rate), 1 + BATCH_CELLS // (1 + len(program.choices)))
        found.append(_fitting(program, draw_outcomes(program, size, random)))
        missing -= len(found[-1])
    return np.concatenate(found)[:count]


def _fitting(program: GroundProgram, outcomes: Ints) -> Ints:
    values = truth_table(program, outcomes, [seen.atom for seen in program.evidence])
    return outcomes[np.flatnonzero((values == [seen.value for seen in program.evidence]).all(axis=1))]
