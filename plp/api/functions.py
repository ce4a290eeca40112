"""`plp.query` and `plp.belief`"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from backends.protocol import Semantics, Settings
from compile.monitor import Monitor
from plp.api.calling import asking, call, grounding_options, reporting, require_at_least, require_one_of
from plp.grounding.options import DEFAULT_MAX_GROWTH
from plp.language.loader import load_files, load_text
from plp.language.program import QUERY, Program
from plp.runtime.packages import require_own
from plp.tasks.answers import Answers
from plp.tasks.marginals import BACKEND_NAMES, infer

if TYPE_CHECKING:
    import bn


def query(
    program: Program,
    *queries: str,
    evidence: Mapping[str, bool] | None = None,
    semantics: Semantics = "well-founded",
    backend: str = "auto",
    exact: bool = False,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
    samples: int = Settings.samples,
    seed: int = 0,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Answers:
    """Answer these queries, or else the program's own, given its evidence and any more.

    The keywords are the options of `plp query`. Raises `InputError` or `LimitError`.

    >>> import plp
    >>> program = plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler.")
    >>> plp.query(program, "rain", evidence={"wet": True}, exact=True)["rain"].probability
    Fraction(6, 13)
    """
    require_one_of("semantics", semantics, get_args(Semantics))
    require_one_of("backend", backend, BACKEND_NAMES)
    require_at_least("samples", samples, 1)
    require_at_least("seed", seed, 0)
    options, settings = (
        grounding_options(herbrand, domain, max_growth),
        Settings(semantics, exact, samples, seed),
    )
    asked = asking(program, queries, evidence)
    return call(partial(infer, asked, options, settings, backend), timeout, memory)


def belief(
    program: Program,
    *atoms: str,
    evidence: Mapping[str, bool] | None = None,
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
    return call(partial(mass_function, asked, options, exact), timeout, memory)


def load(*paths: str | PathLike[str]) -> Program:
    """Read one program from these files. A `.bif` file is read as the program of its Bayesian network."""
    with reporting() as monitor:
        return _linted(load_files(map(Path, paths)), monitor)


def parse(text: str) -> Program:
    """Read a program from a string. Files that it consults are relative to the working directory."""
    if not isinstance(text, str):
        raise TypeError(f"expected a program's text, not {type(text).__name__}: plp.load reads files")
    with reporting() as monitor:
        return _linted(load_text(text), monitor)


def load_facts(name: str, path: str | PathLike[str], probability_column: str | None = None) -> Program:
    """The rows of a CSV file, as facts of the predicate `name`. Add them to a program with `+`."""
    from plp.language.csv_facts import read_facts

    with reporting() as monitor:
        return _linted(read_facts(name, Path(path), probability_column, None), monitor)


def _linted(program: Program, monitor: Monitor) -> Program:
    for notice in program.warnings:
        monitor.warn(*notice)
    return program
