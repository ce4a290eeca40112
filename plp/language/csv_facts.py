"""The rows of a CSV file as facts. A cell becomes a number or one atom, and is never read as a program."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from compile.errors import InputError
from compile.program.ground import Distribution
from compile.source import Location, Source
from plp.language.cells import Cells, looks_numeric
from plp.language.doubts import doubts
from plp.language.goals import CONTROL
from plp.language.loader import read_text
from plp.language.probabilities import distribution
from plp.language.program import QUESTIONS, Clause, Program
from plp.language.terms import Struct, Term, compound

# A heading may hold a comma where the comma does not delimit, but hardly a tab or a semicolon.
DELIMITERS = "\t;,|"
PROBABILITY_HEADINGS = ("probability", "prob")
_NO_HEADER = "The first row must name the columns, with no title above it."


class _Row(NamedTuple):
    cells: list[str]
    location: Location


def read_facts(name: str, path: Path, column: str | None, asked_at: Location | None) -> Program:
    """A fact for each row below the header. The probability column, if there is one, is not an argument."""
    if not re.fullmatch(r"[a-z]\w*", name):
        raise InputError(f"{name!r} cannot name a predicate: start with a lower-case letter", asked_at)
    source = Source(str(path), read_text(path, asked_at))
    start, delimiter = _dialect(source.text)
    rows = list(_rows(source, start, delimiter))
    if not rows:
        raise InputError(f"{path} is empty\n{_NO_HEADER}", asked_at)
    header, rows = _aligned(rows[0], rows[1:])
    chances = _probability_column(header, column)
    predicate = name, len(header.cells) - (chances is not None)
    if predicate in CONTROL | QUESTIONS:
        raise InputError(f"{name}/{predicate[1]} is built in, so it cannot hold data", asked_at)
    clauses = tuple(_facts(name, header, rows, chances, delimiter))
    warnings = tuple(doubts(header.cells, header.location, clauses))
    return Program(clauses, frozenset([predicate]), warnings=warnings)


def _dialect(text: str) -> tuple[int, str]:
    """Where the header starts, and the delimiter: the one that Excel's `sep=` names, or the header's."""
    if stated := re.match(r"sep=(.)\n", text):
        return 1, stated[1]
    first = re.search(r"^.*\w.*$", re.sub(r'"[^"]*"', "_", text[:100_000]), re.MULTILINE)
    header = first[0] if first else ""
    return 0, next((delimiter for delimiter in DELIMITERS if delimiter in header), ",")


def _rows(source: Source, first: int, delimiter: str) -> Iterator[_Row]:
    """The rows that are not empty."""
    lines = [f"{line}\n" for line in source.text.split("\n")]
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True, strict=True)
    starts, line = [*source.line_starts, len(source.text)], first
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield _Row(cells, Location(source, starts[line], starts[first + reader.line_num]))
            line = first + reader.line_num
    except csv.Error as error:
        place = Location(source, starts[line], starts[line + 1])
        raise InputError(f"this row is not valid CSV: {error}\nCheck its quotes.", place) from None


def _aligned(header: _Row, rows: list[_Row]) -> tuple[_Row, list[_Row]]:
    """The table without its empty columns, if what remains is full and has a name for each column."""
    kept = [position for position, heading in enumerate(header.cells) if heading]
    names = [header.cells[position] for position in kept]
    if number := next(filter(looks_numeric, names), None):
        raise InputError(
            f"{number} is a number, not a column's name\n{_NO_HEADER}", header.location.at(number)
        )
    aligned = []
    for cells, location in rows:
        values = [cells[position] if position < len(cells) else "" for position in kept]
        if sum(map(bool, cells)) > sum(map(bool, values)):
            raise InputError(
                f"this row has a cell under no heading: the header, on line {header.location.line}, "
                f"has {len(names)}\n{_NO_HEADER} Put quotes round a cell that holds the delimiter.",
                location,
            )
        if "" in values:
            raise InputError(f"this row has no value for {names[values.index('')]!r}", location)
        if values == names:
            raise InputError("this row repeats the header", location)
        aligned.append(_Row(values, location))
    return _Row(names, header.location), aligned


def _probability_column(header: _Row, column: str | None) -> int | None:
    wanted = PROBABILITY_HEADINGS if column is None else (column.strip().casefold(),)
    found = [position for position, heading in enumerate(header.cells) if heading.casefold() in wanted]
    if len(found) > 1:
        raise InputError("more than one column could hold the probabilities: rename one", header.location)
    if not found and column is not None:
        listed = ", ".join(map(repr, header.cells))
        raise InputError(f"there is no column {column!r} among {listed}\n{_NO_HEADER}", header.location)
    return found[0] if found else None


def _facts(
    name: str, header: _Row, rows: list[_Row], chances: int | None, delimiter: str
) -> Iterator[Clause]:
    reader = Cells({cell for row in rows for cell in row.cells}, delimiter)
    term = cache(reader.term)

    @cache
    def label(text: str) -> tuple[tuple[Term, ...], Distribution]:
        value = reader.probability(text)
        return (Struct("/", (value.numerator, value.denominator)),), distribution([value])

    for cells, location in rows:
        args, chance = [], None
        labels: tuple[Term, ...] = ()
        for position, cell in enumerate(cells):
            try:
                if position == chances:
                    labels, chance = label(cell)
                else:
                    args.append(term(cell))
            except InputError as error:
                message = f"in the column {header.cells[position]!r}, {error.message}"
                raise InputError(message, location.at(cell)) from None
        yield Clause((compound(name, args),), (), location, (), labels, chance)
