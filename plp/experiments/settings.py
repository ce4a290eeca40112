"""Checked access to the tables of a sweep's description."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple, get_args

from compile.errors import InputError
from compile.source import Location, Source
from plp.experiments.families.family import Axis
from plp.language.asp.program import DIALECTS
from plp.tasks.semantics import REMEDIES, SEMANTICS

LONGEST_TIMEOUT = 10**7  # seconds
MEMORY = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?b?)?", re.IGNORECASE)


class Kind(NamedTuple):
    expected: str
    accepts: Callable[[Any], object]


def to_bytes(size: str) -> int:
    """A size as `--memory` takes it, or 0 if it is none."""
    match = MEMORY.fullmatch(size)
    return int(float(match[1]) * 1024 ** " kmgt".index((match[2] or "m").lower())) if match else 0


def _whole(least: int) -> Kind:
    return Kind(f"a whole number, at least {least}", lambda value: type(value) is int and value >= least)


def _one_of(*choices: str) -> Kind:
    return Kind(f"one of {', '.join(choices)}", lambda value: value in choices)


def _list_of(kind: Kind) -> Kind:
    return Kind(
        f"a list of one or more items, each {kind.expected}",
        lambda value: type(value) is list and value and all(map(kind.accepts, value)),
    )


_TEXT = Kind("a string", lambda value: type(value) is str and value and "\0" not in value)
_FLAG = Kind("true or false", lambda value: type(value) is bool)

# These may stand at the top of the file, for every series, or in one series.
SHARED = {
    "solvers": _list_of(_TEXT),
    "sizes": _list_of(_whole(1)),
    "seeds": _list_of(_whole(0)),
    "repeats": _whole(1),
    "timeout": Kind(
        f"a number of seconds, above 0 and at most {LONGEST_TIMEOUT:,}",
        lambda value: type(value) in (int, float) and 0 < value <= LONGEST_TIMEOUT,
    ),
    "memory": Kind('a size such as "500M" or "4G"', lambda value: type(value) is str and to_bytes(value)),
    "herbrand": _FLAG,
    "domain": _whole(0),
    "semantics": _one_of(*SEMANTICS),
    "dialect": _one_of(*DIALECTS),
    "inconsistent": _one_of(*REMEDIES),
    "exact": _FLAG,
}
SWEEP = SHARED | {
    "version": Kind(
        "1, the only version that this plp reads", lambda value: type(value) is int and value == 1
    ),
    "title": _TEXT,
    "series": _list_of(Kind("a [[series]] table", lambda value: type(value) is dict)),
}
SERIES = SHARED | {
    "name": Kind(
        "at most 60 letters, digits, _ and -, and start with a letter",
        lambda value: type(value) is str and re.fullmatch(r"[A-Za-z][\w-]{0,59}", value, re.ASCII),
    ),
    "title": _TEXT,
    "unit": _TEXT,
    "axis": _one_of(*get_args(Axis)),
    "family": _TEXT,
    "program": _TEXT,
    "query": _TEXT,
    "generator": _list_of(_TEXT),
    "generates": _one_of("plp", "bif", "lp"),
    "files": _list_of(_TEXT),
}


@dataclass(frozen=True)
class Table:
    """Values, and where to point if one is wrong. Options have no source."""

    values: Mapping[str, Any]
    source: Source | None = None
    start: int = 0  # of this table in the source

    def checked(self, kinds: Mapping[str, Kind]) -> "Table":
        for key, value in self.values.items():
            if key not in kinds:
                raise self.error(key, unknown("setting", key, kinds))
            if not kinds[key].accepts(value):
                raise self.error(key, f"{key} must be {kinds[key].expected}")
        return self

    def error(self, key: str, message: str) -> InputError:
        if self.source is None:
            return InputError(message)
        line = re.compile(rf"^[ \t]*({re.escape(key)})[ \t]*=", re.MULTILINE)
        match = line.search(self.source.text, self.start) if key in self.values else None
        return InputError(message, Location(self.source, *(match.span(1) if match else (self.start,) * 2)))


class Settings:
    """Tables, of which the first that has a key decides."""

    def __init__(self, options: Table, series: Table, sweep: Table) -> None:
        self.own = series
        self._tables = options, series, sweep

    def get(self, key: str, default: Any = None) -> Any:
        return self._holder(key).values.get(key, default)

    def error(self, key: str, message: str) -> InputError:
        return self._holder(key).error(key, message)

    def _holder(self, key: str) -> Table:
        tables = self._tables if key in SHARED else ()
        return next((table for table in tables if key in table.values), self.own)


def unknown(what: str, name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, 1)
    advice = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
    return f"there is no {what} '{name}'\n{advice}"
