"""The functions of the Python API."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from backends.protocol import Semantics, Settings
from compile.errors import InputError
from compile.monitor import Monitor
from plp.api.compiled import CompiledProgram
from plp.grounding.options import DEFAULT_MAX_GROWTH, GroundingOptions
from plp.language.asking import truth_value, with_evidence, with_queries
from plp.language.loader import load_files, load_text
from plp.language.program import QUERY, Program
from plp.tasks.answers import Answers
from plp.tasks.marginals import BACKEND_NAMES, infer

if TYPE_CHECKING:
    import bn


class PlpWarning(UserWarning):
    """The answer stands, but may not be what was meant."""


def load(*paths: str | PathLike[str]) -> Program:
    """Read one program from these files. A `.bif` file is read as the program of its Bayesian network."""
    with _reporting() as monitor:
        return _linted(load_files(map(Path, paths)), monitor)


def parse(text: str) -> Program:
    """Read a program from a string. Files that it consults are relative to the working directory."""
    if not isinstance(text, str):
        raise TypeError(f"expected a program's text, not {type(text).__name__}: plp.load reads files")
    with _reporting() as monitor:
        return _linted(load_text(text), monitor)


def load_facts(name: str, path: str | PathLike[str], probability_column: str | None = None) -> Program:
    """The rows of a CSV file, as facts of the predicate `name`. Add them to a program with `+`."""
    from plp.language.csv_facts import read_facts

    with _reporting() as monitor:
        return _linted(read_facts(name, Path(path), probability_column, None), monitor)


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
) -> Answers:
    """Answer these queries, or else the program's own, given its evidence and any more.

    The keywords are the options of `plp query`. Raises `InputError` or `LimitError`.

    >>> import plp
    >>> program = plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler.")
    >>> plp.query(program, "rain", evidence={"wet": True}, exact=True)["rain"].probability
    Fraction(6, 13)
    """
    _require_one_of("semantics", semantics, get_args(Semantics))
    _require_one_of("backend", backend, BACKEND_NAMES)
    _require_at_least("samples", samples, 1)
    _require_at_least("seed", seed, 0)
    options, settings = _reading(herbrand, domain, max_growth), Settings(semantics, exact, samples, seed)
    with _reporting() as monitor:
        return infer(_asking(program, queries, evidence), options, settings, backend, monitor)


def compile(
    program: Program,
    *queries: str,
    observable: Iterable[str] = (),
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
) -> CompiledProgram:
    """Compile these queries, or else the program's own, to be asked with varying evidence and probabilities.

    Evidence may later be given on the `observable` atoms, which may have variables, and on those that
    the program itself asks about or observes.

    >>> import plp
    >>> program = plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler.")
    >>> compiled = plp.compile(program, "rain", observable=["wet"])
    >>> compiled.query({"wet": True}, {"sprinkler": 0})
    Answers({'rain': 1.0})
    """
    options = _reading(herbrand, domain, max_growth)
    atoms = [observable] if isinstance(observable, str) else list(observable)
    with _reporting() as monitor:
        return CompiledProgram(_asking(program, queries, None), atoms, options, monitor)


def belief(
    program: Program,
    *atoms: str,
    evidence: Mapping[str, bool] | None = None,
    exact: bool = False,
    herbrand: bool = False,
    domain: int | None = None,
    max_growth: int = DEFAULT_MAX_GROWTH,
) -> bn.BasicAssignment:
    """The mass function that the program's stable models induce on these atoms' joint truth values."""
    from plp.tasks.masses import mass_function

    options = _reading(herbrand, domain, max_growth)
    with _reporting() as monitor:
        return mass_function(_asking(program.without(QUERY), atoms, evidence), options, exact, monitor)


def _asking(program: Program, queries: tuple[str, ...], evidence: Mapping[str, bool] | None) -> Program:
    if not isinstance(program, Program):
        raise TypeError(f"expected a Program, from plp.load or plp.parse, not {type(program).__name__}")
    if not isinstance(evidence, Mapping | None):
        raise TypeError(f"expected evidence such as {{'alarm': True}}, not {type(evidence).__name__}")
    asked = with_queries(program.without(QUERY), queries) if queries else program
    return with_evidence(
        asked, [(atom, truth_value(atom, value)) for atom, value in (evidence or {}).items()]
    )


def _reading(herbrand: bool, domain: int | None, max_growth: int) -> GroundingOptions:
    if domain is not None:
        _require_at_least("domain", domain, 0)
    _require_at_least("max_growth", max_growth, 1)
    return GroundingOptions(herbrand, None if domain is None else int(domain), int(max_growth))


def _require_at_least(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")


def _require_one_of(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _linted(program: Program, monitor: Monitor) -> Program:
    for notice in program.warnings:
        monitor.warn(*notice)
    return program


@contextmanager
def _reporting() -> Iterator[Monitor]:
    monitor = Monitor()
    try:
        yield monitor
    finally:
        for notice in monitor.warnings:
            warnings.warn(str(notice), PlpWarning, stacklevel=4)
