"""`plp.query` and `plp.belief`"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from backends.bounds import Aim
from backends.protocol import Settings
from plp.api.calling import asking, call, grounding_options, require_at_least, require_one_of
from plp.grounding.options import DEFAULT_MAX_GROWTH
from plp.language.program import QUERY, Program
from plp.runtime.limits import checked_limits
from plp.runtime.packages import require_own
from plp.tasks.answers import Answers
from plp.tasks.marginals import BACKEND_NAMES, infer, read_width
from plp.tasks.semantics import REMEDIES, SEMANTICS, settings_for

if TYPE_CHECKING:
    import bn


def query(
    program: Program,
    *queries: str,
    evidence: Mapping[str, bool] | None = None,
    semantics: str | None = None,
    inconsistent: str = "error",
    backend: str = "auto",
    exact: bool = False,
    within: float | str | None = None,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    samples: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Answers:
    """Answer these queries, or else the program's own, given its evidence and any more.

    The keywords are the options of `plp query`. Raises `InputError`, or `LimitError`, whose `best` may be
    `Answers` with bounds.

    >>> import plp
    >>> program = plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler.")
    >>> plp.query(program, "rain", evidence={"wet": True}, exact=True)["rain"].probability
    Fraction(6, 13)
    """
    if semantics is not None:
        require_one_of("semantics", semantics, SEMANTICS)
    require_one_of("inconsistent", inconsistent, REMEDIES)
    require_one_of("backend", backend, BACKEND_NAMES)
    if samples is not None:
        require_at_least("samples", samples, 1)
    require_at_least("seed", seed, 0)
    options, asked = grounding_options(herbrand, domain, max_growth), asking(program, queries, evidence)
    settings = settings_for(asked, semantics, inconsistent, Settings(exact=exact, samples=samples, seed=seed))
    limits = checked_limits(timeout, memory)
    aim = Aim(None if within is None else read_width(within), limits.timeout, limits.memory)
    return call(partial(infer, asked, options, settings, backend, aim=aim), timeout, memory)


def belief(
    program: Program,
    *atoms: str,
    evidence: Mapping[str, bool] | None = None,
    inconsistent: str = "error",
    exact: bool = False,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> bn.BasicAssignment:
    """The mass function that the program's stable models induce on these atoms' joint truth values."""
    require_own("bn")
    from plp.tasks.masses import mass_function

    options = grounding_options(herbrand, domain, max_growth)
    asked = asking(program.without(QUERY), atoms, evidence)
    require_one_of("inconsistent", inconsistent, REMEDIES)
    task = partial(mass_function, asked, options, exact, condition=inconsistent == "condition")
    return call(task, timeout, memory)
