"""The rows of a table as facts. A cell becomes a number or one atom, and is never read as a program."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from compile.collector import no_collection
from compile.errors import InputError
from compile.files import read_text
from compile.source import Location, Source
from compile.tables import DELIMITERS, NO_HEADER, PROBABILITY_HEADINGS, Sheet, looks_like_quantity, read_sheet
from plp.language.goals import CONTROL
from plp.language.program import QUESTIONS, FactTable, Program, gather
from plp.language.tables.cells import Cells, chance_of, is_in_percent, plain_terms, term_of
from plp.language.tables.doubts import Argument, doubts
from plp.language.tables.facts import Chance
from plp.language.tables.memo import Memo
from plp.language.terms import Term

T = TypeVar("T")
Heading = str | int  # an integer is a position


class Layout(NamedTuple):
    """The predicate of a table, the columns that are its arguments, and the one of its probabilities."""

    name: str
    arguments: Sequence[Heading] | None = None  # by default, all the others
    probability: Heading | None = None  # by default, any that is headed so

    @classmethod
    def of(cls, name: str, arguments: Sequence[Heading] | None, probability: Heading | None) -> "Layout":
        """The name may list the arguments itself, as in `road(from, to)`."""
        if arguments is None and (listed := re.fullmatch(r"(\w+)\((.*)\)", name.strip())):
            return cls(listed[1], [heading.strip(" '\"") for heading in listed[2].split(",")], probability)
        return cls(name, arguments, probability)

    @property
    def headings(self) -> list[str]:
        return [
            heading for heading in (*(self.arguments or ()), self.probability) if isinstance(heading, str)
        ]


def read_facts(
    name: str,
    path: Path,
    column: str | None,
    asked_at: Location | None,
    arguments: Sequence[str] | None = None,
) -> Program:
    """A fact for each row of a CSV file, with its probability in `column`. See `Layout`."""
    return csv_facts(
        Source(str(path), read_text(path, asked_at)), Layout.of(name, arguments, column), asked_at
    )


@no_collection()
def csv_facts(
    source: Source, layout: Layout, asked_at: Location | None = None, delimiters: str = DELIMITERS
) -> Program:
    sheet = read_sheet(source, layout.headings, asked_at, delimiters=delimiters)
    if not layout.arguments:
        if number := next(filter(looks_like_quantity, sheet.headings), None):
            message = f"{number} is a number, not a column's name\n{NO_HEADER}"
            raise InputError(message, sheet.header.at(number))
        for position in range(len(sheet.headings)):
            sheet.require_heading(position)
    return sheet_facts(sheet, layout, asked_at)


@no_collection()
def sheet_facts(sheet: Sheet, layout: Layout, asked_at: Location | None = None) -> Program:
    name = layout.name
    if not re.fullmatch(r"[a-z]\w*", name):
        raise InputError(f"{name!r} cannot name a predicate: start with a lower-case letter", asked_at)
    positions, chances_at = _positions(sheet, layout)
    predicate = name, len(positions)
    if predicate in CONTROL | QUESTIONS:
        raise InputError(f"{name}/{len(positions)} is built in, so it cannot hold data", asked_at)
    terms = argument_columns(sheet, positions, chances_at)
    chances: Sequence[Chance | None] = [None] * len(sheet.locations)
    if chances_at is not None:
        in_percent = is_in_percent(sheet.headings[chances_at])
        chances = converted(sheet, chances_at, partial(chance_of, in_percent=in_percent))
    table = FactTable(
        predicate, list(zip(*terms, strict=True)) or [()] * len(chances), chances, sheet.locations
    )
    columns = [Argument.of(sheet.headings[at], t) for at, t in zip(positions, terms, strict=True)]
    warnings = tuple(doubts(table, sheet, columns, named=layout.arguments is not None))
    return Program(gather([table] if table else []), frozenset([predicate]), warnings=warnings)


def argument_columns(
    sheet: Sheet, positions: Sequence[int], chances_at: int | None = None
) -> list[list[Term]]:
    """These columns as terms. Those of a file, and its probabilities, show its decimal mark together."""
    read = [sheet.columns[at] for at in (*positions, chances_at) if at is not None]
    term = Cells(chain.from_iterable(read), sheet.delimiter).term if sheet.delimiter else term_of
    return [
        plain_terms(sheet.columns[at], bool(sheet.delimiter)) or converted(sheet, at, term)
        for at in positions
    ]


def _positions(sheet: Sheet, layout: Layout) -> tuple[list[int], int | None]:
    """Those of the arguments, and that of the probabilities."""
    chosen = list(map(sheet.position, layout.arguments or ()))
    if layout.probability is not None:
        found = [sheet.position(layout.probability)]
    elif len(found := [at for at in sheet.find(*PROBABILITY_HEADINGS) if at not in chosen]) > 1:
        raise InputError("more than one column could hold the probabilities: rename one", sheet.header)
    if layout.arguments is None:
        chosen = [at for at, heading in enumerate(sheet.headings) if heading and at not in found]
    return chosen, found[0] if found else None


def converted(sheet: Sheet, position: int, convert: Callable[[Any], T]) -> list[T]:
    """What each cell of a column stands for."""
    heading, column = sheet.headings[position], sheet.columns[position]

    def checked(cell: Any) -> T:
        if cell is None or cell == "" or cell != cell:  # the last is NaN
            raise InputError(f"this row has no value for {heading!r}")
        try:
            return convert(cell)
        except InputError as error:
            raise InputError(f"in the column {heading!r}, {error.message}") from None

    is_uniform = len(set(map(type, column))) == 1  # otherwise True would be taken for an earlier 1
    found: list[T] = []
    try:
        found += map(
            Memo(checked).__getitem__ if is_uniform else lru_cache(None, typed=True)(checked), column
        )
    except InputError as error:
        raise InputError(error.message, sheet.locations[len(found)].at(str(column[len(found)]))) from None
    except TypeError:
        message = f"in the column {heading!r}, a {type(column[len(found)]).__name__} is not a number or text"
        raise InputError(message, sheet.locations[len(found)]) from None
    return found
