"""The `sample` backend: likelihood weighting over bit vectors, with a bit for each sampled world.

`plan` prepares the program, `batch` samples and weights worlds, `worlds` finds their well-founded models,
and `tally` turns those into estimates.
"""

from collections.abc import Sequence

import numpy as np

from backends.model import Request
from backends.protocol import Estimate, Result, Settings, Unsuitable
from backends.sample.batch import Batch
from backends.sample.plan import Part, sampled_parts
from backends.sample.tally import Tally
from compile.errors import InputError, LimitError
from compile.monitor import Monitor

BITS_HELD = 2**31  # at once, over all atoms and outcomes
BATCH_SIZES = 64, 2**17  # the least and the most worlds at once
FEW_SAMPLES = 100
# If a kind of world is absent from n samples, its probability is below 3/n, with 95% confidence.
UNSEEN_WORLDS = 3
MAX_UNSEEN_SHARE = 0.1


def solve(request: Request, monitor: Monitor) -> Sequence[Result]:
    program, settings = request.program, request.settings
    _require_suitable(settings)
    random = np.random.default_rng(settings.seed)
    estimates: dict[int, Estimate] = {}
    with monitor.stage("sample") as details:
        parts = sampled_parts(program)
        progress = _Progress(monitor, settings.samples * sum(len(part.components) for part in parts))
        tallies = [_sample(part, settings.samples, random, progress) for part in parts]
        for tally in tallies:
            estimates |= tally.estimates()
        details.update(samples=settings.samples, seed=settings.seed, parts=len(parts))
    fewest = min((estimate.effective_samples for estimate in estimates.values()), default=FEW_SAMPLES)
    _warn_if_unreliable([tally for tally in tallies if tally.atoms], fewest, monitor)
    return [estimates[query.atom] for query in program.queries]


def _require_suitable(settings: Settings) -> None:
    if settings.exact:
        raise Unsuitable("sampling gives no exact answers\nLeave out --exact, or --backend sample.")
    if settings.samples < 1 or settings.seed < 0:
        raise InputError("the number of samples must be positive, and the seed must not be negative")


class _Progress:
    def __init__(self, monitor: Monitor, total: int) -> None:
        self._monitor, self._done, self._total = monitor, 0, total

    def advance(self, steps: int) -> None:
        self._done += steps
        self._monitor.progress(self._done, self._total)


def _sample(part: Part, samples: int, random: np.random.Generator, progress: _Progress) -> Tally:
    tally = Tally(part.asked)
    size = int(np.clip(BITS_HELD // part.vectors, *BATCH_SIZES))
    for start in range(0, samples, size):
        batch = Batch(part, min(size, samples - start), random)
        for component in part.components:
            batch.define(component)
            progress.advance(batch.size)
        tally.add(batch)
    if not tally.total:
        raise LimitError(
            f"none of the {samples:,} samples fits the evidence, which is impossible or too rare\n"
            "Raise --samples, or leave out --backend sample to find out which."
        )
    return tally


def _warn_if_unreliable(tallies: Sequence[Tally], fewest: float, monitor: Monitor) -> None:
    if fewest < FEW_SAMPLES:
        monitor.warn(
            f"the effective sample size is only {fewest:.0f}, so neither the estimates nor their intervals "
            "can be trusted\nRaise --samples, or give less evidence."
        )
    elif any(UNSEEN_WORLDS * tally.heaviest_share > MAX_UNSEEN_SHARE for tally in tallies):
        monitor.warn(
            "the evidence is so improbable that a cause too rare to be sampled could still explain it\n"
            "The intervals do not allow for such a cause. Raise --samples to look for one."
        )
