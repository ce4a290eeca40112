"""The settings of a sweep's description, as types that msgspec checks. A fault is shown at its line."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, get_args

import msgspec
from msgspec import Meta

from compile.errors import InputError
from compile.source import Location, Source
from plp.experiments.families.family import Axis, Task
from plp.language.asp.program import DIALECTS
from plp.tasks.semantics import REMEDIES, SEMANTICS

LONGEST_TIMEOUT = 10**7  # seconds

Natural: TypeAlias = Annotated[int, Meta(ge=0)]
Positive: TypeAlias = Annotated[int, Meta(ge=1)]
Text: TypeAlias = Annotated[str, Meta(pattern=r"\A[^\0]+\Z")]
NOT_EMPTY = Meta(min_length=1)


class Span(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    first: Positive = msgspec.field(name="from")
    last: Positive = msgspec.field(name="to")


class Kind(NamedTuple):
    type: Any
    expected: str  # the type in words


def _one_of(*choices: str) -> Kind:
    return Kind(Literal[choices], f"one of {', '.join(choices)}")


_LIST = "a list of one or more items, each"
_TEXT, _TEXTS = Kind(Text, "a string"), Kind(Annotated[list[Text], NOT_EMPTY], f"{_LIST} a string")
_FLAG = Kind(bool, "true or false")

# These may stand at the top of the file, for every series, or in one series.
SHARED = {
    "solvers": _TEXTS,
    "sizes": Kind(
        Annotated[list[Positive], NOT_EMPTY] | Span,
        f"{_LIST} a whole number, at least 1; or a span such as {{ from = 10, to = 1000 }}",
    ),
    "start": Kind(
        Positive | dict[str, Positive], "a size, or one for each solver, as in { auto = 100, problog = 10 }"
    ),
    "seeds": Kind(Annotated[list[Natural], NOT_EMPTY], f"{_LIST} a whole number, at least 0"),
    "repeats": Kind(Positive, "a whole number, at least 1"),
    "timeout": Kind(
        Annotated[float, Meta(gt=0, le=LONGEST_TIMEOUT)],
        f"a number of seconds, above 0 and at most {LONGEST_TIMEOUT:,}",
    ),
    "memory": Kind(str, 'a size such as "500M" or "4G"'),
    "task": _one_of(*get_args(Task)),
    "herbrand": _FLAG,
    "domain": Kind(Natural, "a whole number, at least 0"),
    "semantics": _one_of(*SEMANTICS),
    "dialect": _one_of(*DIALECTS),
    "inconsistent": _one_of(*REMEDIES),
    "exact": _FLAG,
}
SWEEP = SHARED | {
    "version": Kind(Annotated[int, Meta(ge=1, le=1)], "1, the only version that this plp reads"),
    "title": _TEXT,
    "series": Kind(Annotated[list[dict[str, Any]], NOT_EMPTY], f"{_LIST} a [[series]] table"),
}
SERIES = SHARED | {
    "name": Kind(
        Annotated[str, Meta(pattern=r"\A[A-Za-z][A-Za-z0-9_-]{0,59}\Z")],
        "at most 60 letters, digits, _ and -, and start with a letter",
    ),
    "title": _TEXT,
    "unit": _TEXT,
    "headline": _FLAG,
    "axis": _one_of(*get_args(Axis)),
    "family": _TEXT,
    "program": _TEXT,
    "query": _TEXT,
    "generator": _TEXTS,
    "generates": _one_of("plp", "bif", "lp"),
    "files": _TEXTS,
}


@dataclass(frozen=True)
class Table:
    """Values, and where to point if one is wrong. Options have no source."""

    values: Mapping[str, Any]
    source: Source | None = None
    start: int = 0  # of this table in the source

    def checked(self, kinds: Mapping[str, Kind]) -> "Table":
        """The same table, with each value converted to its type."""
        values = {}
        for key, value in self.values.items():
            if key not in kinds:
                raise self.error(key, unknown("setting", key, kinds))
            try:
                values[key] = msgspec.convert(value, kinds[key].type)
            except msgspec.ValidationError:
                raise self.error(key, f"{key} must be {kinds[key].expected}") from None
        return Table(values, self.source, self.start)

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
