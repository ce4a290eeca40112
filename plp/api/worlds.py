"""`plp.mpe`, `plp.map`, `plp.explain`, `plp.decide` and `plp.sample`

Each takes the options of its command as keywords, and raises `InputError` or `LimitError`.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial

from backends.protocol import DEFAULT_MAX_NODES
from plp.api.calling import asking, call, grounding_options, require_at_least, require_one_of
from plp.grounding.options import DEFAULT_MAX_GROWTH
from plp.language.program import Program
from plp.tasks.answers import ByAtom
from plp.tasks.explanation.scope import DEFAULT_PROOFS, Scope, least_probability
from plp.tasks.preparing import BACKENDS, Job
from plp.tasks.results import Assignment, Explanation, Strategy


def mpe(
    program: Program,
    *queries: str,
    evidence: Mapping[str, bool] | None = None,
    backend: str = "auto",
    exact: bool = False,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Assignment:
    """The most probable world, over the choices that the evidence and the queries depend on.

    `queries` replace the program's own, and `evidence` adds to its own. The other keywords are the options
    of `plp mpe`. The result has the `world` and its `probability` together with the evidence.

    >>> import plp
    >>> program = plp.parse("0.3::rain. 0.4::sprinkler. wet :- rain ; sprinkler.")
    >>> best = plp.mpe(program, evidence={"wet": True})
    >>> best.world["sprinkler"], best.probability
    (True, 0.28)
    """
    from plp.tasks.best_world import most_probable_world

    job = _job(asking(program, queries, evidence), backend, exact, herbrand, domain, max_growth)
    return call(partial(most_probable_world, job), timeout, memory)


def map(
    program: Program,
    *queries: str,
    evidence: Mapping[str, bool] | None = None,
    max_nodes: int = DEFAULT_MAX_NODES,
    backend: str = "auto",
    exact: bool = False,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Assignment:
    """The jointly most probable values of the queries, with everything else summed out.

    `queries` replace the program's own, and `evidence` adds to its own. The other keywords are the options
    of `plp map`. The result has the values as its `world`, and their `probability` with the evidence.
    If a search passes `max_nodes` or another limit, the `LimitError` has the `best` one that it found.
    """
    from plp.tasks.joint import most_probable_values

    require_at_least("max_nodes", max_nodes, 1)
    job = _job(asking(program, queries, evidence), backend, exact, herbrand, domain, max_growth)
    return call(partial(most_probable_values, job, max_nodes), timeout, memory)


def explain(
    program: Program,
    *queries: str,
    evidence: Mapping[str, bool] | None = None,
    proofs: int | None = DEFAULT_PROOFS,
    max_length: int | None = None,
    min_probability: float | Fraction | str = 0,
    steps: bool = True,
    answers: int | None = None,
    backend: str = "auto",
    exact: bool = False,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> dict[str, Explanation]:
    """For each ground query, its most probable `proofs` and the influence of each probability on it.

    `queries` replace the program's own, and `evidence` adds to its own. With `answers`, only so many
    of the most probable are explained. `proofs=None` asks for all the proofs, and `steps=False` for just
    their literals. The other keywords are the options of `plp explain`.

    >>> import plp
    >>> program = plp.parse("0.3::rain. 0.4::sprinkler. wet :- rain ; sprinkler.")
    >>> why = plp.explain(program, "wet")["wet"]
    >>> why.proofs[0].literals, why.influence
    (('sprinkler',), {'sprinkler': 0.7, 'rain': 0.6})
    """
    from plp.tasks.explanation import explaining

    for name, number, least in ("proofs", proofs, 0), ("max_length", max_length, 0), ("answers", answers, 1):
        if number is not None:
            require_at_least(name, number, least)
    scope = Scope(proofs, max_length, least_probability(min_probability), answers, steps)
    job = _job(asking(program, queries, evidence), backend, exact, herbrand, domain, max_growth)
    return ByAtom(call(partial(explaining.explain, job, scope), timeout, memory))


def decide(
    program: Program,
    *queries: str,
    evidence: Mapping[str, bool] | None = None,
    max_nodes: int = DEFAULT_MAX_NODES,
    backend: str = "auto",
    exact: bool = False,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Strategy:
    """The strategy of greatest expected utility, given the program's evidence and any more.

    The `queries`, or else the program's own, appear among the shares with their probabilities. If a search
    passes `max_nodes` or another limit, the `LimitError` has the `best` strategy that it found.
    The other keywords are the options of `plp decide`. The result has the `decisions` and their `utility`.

    >>> import plp
    >>> program = plp.parse("?::call. 0.6::sells :- call. utility(sells, 10). utility(call, -2).")
    >>> best = plp.decide(program)
    >>> best.decisions, best.utility
    ({'call': True}, 4.0)
    """
    from plp.tasks.decision import deciding

    require_at_least("max_nodes", max_nodes, 1)
    job = _job(asking(program, queries, evidence), backend, exact, herbrand, domain, max_growth)
    return call(partial(deciding.decide, job, max_nodes), timeout, memory)


def sample(
    program: Program,
    *queries: str,
    n: int = 1,
    seed: int | None = None,
    evidence: Mapping[str, bool] | None = None,
    backend: str = "auto",
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> list[dict[str, bool]]:
    """The values of the ground queries in `n` independent worlds, drawn exactly given the evidence.

    `queries` replace the program's own, and `evidence` adds to its own. Without a `seed`, calls differ.
    The other keywords are the options of `plp sample`. The result has a dictionary for each world.

    >>> import plp
    >>> plp.sample(plp.parse("0.3::rain. wet :- rain."), "rain", n=2, evidence={"wet": True})
    [{'rain': True}, {'rain': True}]
    """
    from plp.tasks import sampling

    require_at_least("n", n, 0)
    if seed is not None:
        require_at_least("seed", seed, 0)
    job = _job(asking(program, queries, evidence), backend, False, herbrand, domain, max_growth)
    drawn = call(partial(sampling.sample, job, int(n), seed), timeout, memory)
    return [ByAtom(world) for world in drawn.worlds()]


dt = decide


def _job(
    program: Program, backend: str, exact: bool, herbrand: bool, domain: int | None, max_growth: int
) -> Job:
    require_one_of("backend", backend, BACKENDS)
    return Job(program, grounding_options(herbrand, domain, max_growth), backend, exact)
