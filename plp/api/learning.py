"""`plp.learn`"""

import math
from collections.abc import Iterator
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path

from compile.errors import InputError
from plp.api.calling import call, grounding_options, require_at_least, require_one_of
from plp.grounding.options import DEFAULT_MAX_GROWTH
from plp.language.networks import is_network
from plp.language.program import Program
from plp.tasks.learning.results import OBJECTIVES, Learned, LearningOptions
from plp.tasks.preparing import BACKENDS


def learn(
    program: Program | str | PathLike[str],
    examples: object,
    *,
    count: str | None = None,
    target: str | None = None,
    label: str | None = None,
    closed_world: bool = False,
    objective: str = "joint",
    seed: int = 0,
    restarts: int | None = None,
    prior: float = 0.0,
    max_iterations: int = LearningOptions.max_iterations,
    tolerance: float = LearningOptions.tolerance,
    backend: str = "auto",
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Learned:
    """The probabilities for the program's labels `t(...)` under which the examples are most likely.

    `examples` is the path of a CSV file or of a ProbLog file of evidence, a pandas or polars data frame
    with a column for each atom, or an iterable of mappings from atoms to `True`, `False` or `None`.
    With a `target` such as "friend(who,whom)", it is a table with a row for each instance. In place of a
    program, the path of a BIF file has that network's tables learned.

    The keywords are the options of `plp learn`. Raises `ImpossibleEvidence` for an example that no
    probabilities allow, and otherwise `InputError` or `LimitError`.

    >>> import plp
    >>> learned = plp.learn(plp.parse("t(_)::rain."), [{"rain": True}] + [{"rain": False}] * 3)
    >>> learned.text
    '0.25::rain.'
    """
    from plp.tasks.learning.learner import learn as run

    require_at_least("seed", seed, 0)
    require_at_least("restarts", 0 if restarts is None else restarts, 0)
    require_at_least("max_iterations", max_iterations, 0)
    require_one_of("objective", objective, OBJECTIVES)
    require_one_of("backend", backend, BACKENDS)
    for name, number in ("prior", prior), ("tolerance", tolerance):
        if not isinstance(number, Real) or not 0 <= float(number) < math.inf:
            raise InputError(f"{name} must be a number, 0 or more, not {number!r}")
    reading = count, target, label, closed_world, objective
    options = LearningOptions(
        *reading, seed, restarts, float(prior), max_iterations, float(tolerance), backend
    )
    sources = [list(examples) if isinstance(examples, Iterator) else examples]  # a generator cannot be sent
    if not isinstance(program, Program):
        from plp.tasks.learning.networks import learn_network

        if not isinstance(program, str | PathLike) or not is_network(Path(program)):
            raise TypeError(f"expected a Program, or the path of a network's file, not {program!r:.60}")
        return call(partial(learn_network, Path(program), sources, options), timeout, memory)
    grounding = grounding_options(herbrand, domain, max_growth)
    return call(partial(run, program, sources, grounding, options), timeout, memory)
