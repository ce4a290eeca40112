"""`plp.learn`"""

import math
from collections.abc import Iterator
from functools import partial
from numbers import Real

from compile.errors import InputError
from plp.api.calling import asking, call, grounding_options, require_at_least, require_one_of
from plp.grounding.options import DEFAULT_MAX_GROWTH
from plp.language.program import Program
from plp.tasks.learning.options import BACKENDS, LearningOptions
from plp.tasks.learning.results import Learned


def learn(
    program: Program,
    examples: object,
    *,
    count: str | None = None,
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
    require_one_of("backend", backend, BACKENDS)
    for name, number in ("prior", prior), ("tolerance", tolerance):
        if not isinstance(number, Real) or not 0 <= float(number) < math.inf:
            raise InputError(f"{name} must be a number, 0 or more, not {number!r}")
    options = LearningOptions(seed, restarts, float(prior), max_iterations, float(tolerance), backend)
    sources = [list(examples) if isinstance(examples, Iterator) else examples]  # a generator cannot be sent
    grounding = grounding_options(herbrand, domain, max_growth)
    return call(partial(run, asking(program, (), None), sources, count, grounding, options), timeout, memory)
