"""The functions of the Python API that read programs and tables."""

from os import PathLike
from pathlib import Path

from compile.monitor import Monitor
from plp.api.calling import reporting
from plp.language.loader import load_files, load_text
from plp.language.program import Program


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
