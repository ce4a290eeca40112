"""`plp.compile`"""

from collections.abc import Iterable
from functools import partial

from backends.registry import EXACT
from plp.api.calling import asking, call, grounding_options, require_one_of
from plp.api.compiled import CompiledProgram
from plp.grounding.options import DEFAULT_MAX_GROWTH
from plp.language.program import Program


def compile(
    program: Program,
    *queries: str,
    observable: Iterable[str] = (),
    backend: str = "auto",
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> CompiledProgram:
    """Compile these queries, or else the program's own, to be asked with varying evidence and probabilities.

    Evidence may later be given on the `observable` atoms, which may have variables, and on those that
    the program itself asks about or observes. The other keywords are those of `plp.query`.

    >>> import plp
    >>> program = plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler.")
    >>> compiled = plp.compile(program, "rain", observable=["wet"])
    >>> compiled.query({"wet": True}, {"sprinkler": 0})
    Answers({'rain': 1.0})
    """
    options = grounding_options(herbrand, domain, max_growth)
    atoms = [observable] if isinstance(observable, str) else list(observable)
    require_one_of("backend", backend, ("auto", *EXACT))
    work = partial(CompiledProgram, asking(program, queries, None), atoms, options, backend=backend)
    return call(work, timeout, memory)
