"""The `sample` backend: likelihood weighting over bit vectors, with a bit for each sampled world.

`plan` prepares the program, `batch` samples and weights worlds, `worlds` finds their well-founded models,
and `tally` turns those into estimates. What is too rare for that goes to `rare` and `annealing`.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from backends.model import Request
from backends.protocol import Estimate, Result, Settings, Unsuitable
from backends.race import Allowance
from backends.sample.batch import Batch
from backends.sample.plan import Part, sampled_parts
from backends.sample.rare import Rare
from backends.sample.tally import Tally
from compile.errors import InputError, LimitError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from compile.program.structure import is_stratified

SAMPLES = 100_000
BITS_HELD = 2**31  # at once, over all atoms and outcomes
BATCH_SIZES = 64, 2**17  # the least and the most worlds at once
FEW_SAMPLES = 100
# If a kind of world is absent from n samples, its probability is below 3/n, with 95% confidence.
UNSEEN_WORLDS = 3
MAX_UNSEEN_SHARE = 0.1
RARE, MOST_RARE = 0.01, 10  # the probability below which an answer may be annealed, and how many are
ANNEALED, SAMPLES_FOR_A_WORLD = 5_000, 8  # the fewest samples for annealing, and for each of its worlds
RARE_SECONDS = 5e-4  # of announced work for each sample, for all annealing together
FEW_POPULATIONS = 8  # an estimate whose error is that of so few hits rests on too few of its populations


def solve(request: Request, monitor: Monitor) -> Sequence[Result]:
    program, settings = request.program, request.settings
    _require_suitable(settings)
    samples, random = settings.samples or SAMPLES, np.random.default_rng(settings.seed)
    with monitor.stage("sample") as details:
        parts = sampled_parts(program)
        progress = _Progress(monitor, samples * sum(len(part.components) for part in parts))
        tallies = [Tally(part.asked) for part in parts]
        for done in range(0, samples, BATCH_SIZES[1]):
            if done and all(tally.total for tally in tallies):
                so_far = {atom: found for tally in tallies for atom, found in tally.estimates().items()}
                monitor.interim(("sample", [so_far[query.atom] for query in program.queries]))
            for part, tally in zip(parts, tallies, strict=True):
                _sample(part, min(BATCH_SIZES[1], samples - done), tally, random, progress)
        details.update(samples=samples, seed=settings.seed, parts=len(parts))
    allowance = Allowance(monitor, RARE_SECONDS * samples)
    rare = Rare(program, samples // SAMPLES_FOR_A_WORLD, random, allowance) if samples >= ANNEALED else None
    estimates: dict[int, Estimate] = {}
    for part, tally in zip(parts, tallies, strict=True):
        estimates |= _estimates(part, tally, samples, rare, monitor)
    if (fewest := min((e.effective_samples for e in estimates.values()), default=FEW_SAMPLES)) < FEW_SAMPLES:
        monitor.warn(
            f"the effective sample size is only {fewest:.0f}, so neither the estimates nor their intervals "
            "can be trusted\nRaise --samples, or give less evidence."
        )
    results = [estimates[query.atom] for query in program.queries]
    return _with_rare_queries(program, results, rare, monitor) if rare else results


def _estimates(
    part: Part, tally: Tally, samples: int, rare: Rare | None, monitor: Monitor
) -> dict[int, Estimate]:
    """Those of the weighted samples, unless few of them fit the evidence and annealing does better."""
    effective = tally.effective_samples if tally.total else 0
    if rare and effective < FEW_SAMPLES and (part.asked or not effective) and is_stratified(part.program):
        atoms = [atom for component in part.components for atom in component if atom in part.observed]
        with suppress(LimitError), monitor.stage("anneal the evidence"):
            found = rare.given_evidence([a if part.observed[a] else -a for a in atoms], part.asked)
            if found is not None and all(e.effective_samples > effective for e in found.values()):
                return found
    if not effective:
        raise LimitError(
            f"none of the {samples:,} samples fits the evidence, which is impossible or too rare\n"
            "Raise --samples, or leave out --backend sample to find out which."
        )
    if part.asked and effective >= FEW_SAMPLES and UNSEEN_WORLDS * tally.heaviest_share > MAX_UNSEEN_SHARE:
        monitor.warn(
            "the evidence is so improbable that a cause too rare to be sampled could still explain it\n"
            "The intervals do not allow for such a cause. Raise --samples to look for one."
        )
    return tally.estimates()


def _with_rare_queries(
    program: GroundProgram, estimates: list[Estimate], rare: Rare, monitor: Monitor
) -> list[Estimate]:
    """An answer that few samples have shown is estimated again by itself, if there are few such answers."""
    numbers = [
        number
        for number, (p, _, _, size) in enumerate(estimates)
        if p < RARE and p * size < FEW_SAMPLES and program.queries[number].atom in program.definitions
    ]
    for number in numbers if len(numbers) <= MOST_RARE else ():
        monitor.interim(("sample", list(estimates)))
        name, plain = program.queries[number].name, estimates[number]
        try:
            with monitor.stage("anneal a rare answer"):
                found = rare.query(number)
        except LimitError:
            monitor.warn(f"{name} is too rare for the work that these samples allow\nRaise --samples.")
            break
        if found and found.effective_samples > plain.effective_samples:
            estimates[number] = found._replace(undefined=plain.undefined)
            if found.probability * found.effective_samples < FEW_POPULATIONS:
                monitor.warn(
                    f"the estimate of {name} is too rough for its interval to hold\nRaise --samples."
                )
    return estimates


def _require_suitable(settings: Settings) -> None:
    if settings.exact:
        raise Unsuitable("sampling gives no exact answers\nLeave out --exact, or --backend sample.")
    if (settings.samples is not None and settings.samples < 1) or settings.seed < 0:
        raise InputError("the number of samples must be positive, and the seed must not be negative")


class _Progress:
    def __init__(self, monitor: Monitor, total: int) -> None:
        self._monitor, self._done, self._total = monitor, 0, total

    def advance(self, steps: int) -> None:
        self._done += steps
        self._monitor.progress(self._done, self._total)


def _sample(part: Part, samples: int, tally: Tally, random: np.random.Generator, progress: _Progress) -> None:
    size = int(np.clip(BITS_HELD // part.vectors, *BATCH_SIZES))
    for start in range(0, samples, size):
        batch = Batch(part, min(size, samples - start), random)
        for component in part.components:
            batch.define(component)
            progress.advance(batch.size)
        tally.add(batch)
