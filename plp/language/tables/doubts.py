"""Warnings about a table of facts that is legal, but probably not what its author meant."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from compile.monitor import Notice
from compile.source import Location
from compile.tables import Sheet, folded, looks_like_quantity
from plp.language.printing import show, show_atom
from plp.language.program import FactTable
from plp.language.tables.cells import looks_numeric
from plp.language.terms import Real, Term, compound

SAMPLE = 200  # values of a column, from which its form is judged

_USUAL_HEADINGS = re.compile(
    r"(?<![a-z])(id|name|from|to|source|target|src|dst|start|end|head|tail|left|right|first|second|node|parent"
    r"|child|subject|relation|predicate|object|entity|key|value|type|kind|class|label|category|item|user|person"
    r"|date|time|col|column|arg)(?![a-z])"
)
_CHANCE_HEADINGS = re.compile(r"prob(?!lem|e\b)|chance|likelihood|confidence|^pr?(?![a-z])")


class Argument(NamedTuple):
    """A column of a table, as terms."""

    heading: str
    terms: Sequence[Term]
    distinct: Collection[Term]  # of a column of integers, which raises no doubt of spelling, simply all

    @classmethod
    def of(cls, heading: str, terms: Sequence[Term]) -> "Argument":
        return cls(heading, terms, terms if set(map(type, terms)) == {int} else dict.fromkeys(terms))


def doubts(table: FactTable, sheet: Sheet, columns: Sequence[Argument], named: bool) -> Iterator[Notice]:
    """The first doubt of each kind. `named` says that the user has chosen the columns by their headings."""
    has_chances = len(sheet.headings) > len(columns) and not table.is_certain
    kinds = [_spellings(table, columns), _stray_text(table, columns), _repeats(table, columns)]
    if sheet.delimiter is None:
        kinds.append(_numbers_as_text(sheet, columns))
    if not named and not has_chances and table.rows:
        kinds.insert(0, _unnamed_chances(table, sheet, columns))
        kinds[:0] = [_header_as_data(table, sheet, columns)] if sheet.delimiter else []
    return chain.from_iterable(islice(kind, 1) for kind in kinds)


def _header_as_data(table: FactTable, sheet: Sheet, columns: Sequence[Argument]) -> Iterator[Notice]:
    name = table.predicate[0]
    advice = (
        f"If it is data, add a header above it. If not, say so with {name}"
        f"({', '.join(show_atom(column.heading) for column in columns)}) in place of {name}."
    )
    for heading, _, _ in columns:
        if any(heading in column.distinct for column in columns):
            cause = f"this row is read as the header, but {show(heading)} is also a value below it"
            yield Notice(f"{cause}\n{advice}", sheet.header)
    if not any(_is_heading(column, name) for column in columns):
        yield Notice(
            f"this row is read as the header, but it looks like the rows below it\n{advice}", sheet.header
        )
    elif sheet.locations[0].start > sheet.header.end and _are_adjacent(sheet) and _is_all_text(columns):
        yield Notice(
            f"this row is read as the header, but it stands apart like a title\n{advice}", sheet.header
        )


def _is_heading(column: Argument, name: str) -> bool:
    """Whether its first cell is a usual heading, or lacks a form that all its values have."""
    words = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.heading))
    if _USUAL_HEADINGS.search(words) or words == name.casefold():
        return True
    values = list(islice(column.distinct, SAMPLE))
    texts = [value if type(value) is str else "0" for value in values]
    has_digits = {any(map(str.isdigit, text)) for text in texts}
    capitals = {text[:1].isupper() for text in texts}
    heading = column.heading
    is_unlike = any(map(str.isdigit, heading)) not in has_digits or heading[:1].isupper() not in capitals
    return (is_unlike and len(values) > 1) or 2 * texts.count("0") > len(texts)


def _are_adjacent(sheet: Sheet) -> bool:
    return len(sheet.locations) > 1 and sheet.locations[1].start == sheet.locations[0].end


def _is_all_text(columns: Sequence[Argument]) -> bool:
    return all(type(column.terms[0]) is str for column in columns)


def _unnamed_chances(table: FactTable, sheet: Sheet, columns: Sequence[Argument]) -> Iterator[Notice]:
    for heading, _, values in columns:
        if _CHANCE_HEADINGS.search(folded(heading)):
            is_likely = all(type(value) is not str or looks_like_quantity(value) for value in values)
        else:
            is_likely = all(map(_could_be_chance, values)) and any(type(value) is not int for value in values)
        if is_likely:
            name = table.predicate[0]
            if sheet.delimiter is None:
                how = f"pass probability_column={repr(heading) if sheet.has_headings else heading}"
            else:
                option = f"--facts '{name}:{heading}=FILE'"
                how = f"name it: load_facts({name}, FILE, {show_atom(heading)}), or {option}"
            yield Notice(
                f"the column {heading!r} looks like probabilities, but is an argument of the certain facts "
                f"{name}/{len(columns)}\nTo make it their probability, {how}.",
                sheet.header.at(heading),
            )


def _could_be_chance(value: Term) -> bool:
    if type(value) is str:
        return value.endswith("%") and looks_like_quantity(value)
    return 0 <= value.value <= 1 if type(value) is Real else value in (0, 1)


def _spellings(table: FactTable, columns: Sequence[Argument]) -> Iterator[Notice]:
    values = dict.fromkeys(chain.from_iterable(c.distinct for c in columns if c.distinct is not c.terms))
    # A plain word is its own folded form, so only the others can meet one.
    unusual = [v for v in values if type(v) is str and not (v.isascii() and v.isalnum() and v.islower())]
    first: dict[str, str] = {}
    for text in (text for text in unusual if len(text) > 2):
        plain = folded(unicodedata.normalize("NFKC", text)).replace("’", "'").rstrip(".")
        if (other := first.setdefault(plain, plain if plain in values else text)) != text:
            earlier, later = sorted([other, text], key=lambda value: _place(table, columns, value).start)
            line = _place(table, columns, earlier).line
            message = f"{show(later)} and {show(earlier)}, on line {line}, are different constants"
            yield Notice(message, _place(table, columns, later).at(later))


def _place(table: FactTable, columns: Sequence[Argument], value: Term) -> Location:
    place: Location = table.locations[min(c.terms.index(value) for c in columns if value in c.distinct)]
    return place


def _stray_text(table: FactTable, columns: Sequence[Argument]) -> Iterator[Notice]:
    """Such as NA or #DIV/0! in a column of numbers."""
    for column in (column for column in columns if column.distinct is not column.terms):
        texts = [value for value in column.distinct if type(value) is str]
        if 0 < len(texts) < len(column.distinct) and 2 * list(map(type, column.terms)).count(str) < len(
            table
        ):
            place = _place(table, [column], texts[0]).at(texts[0])
            yield Notice(f"{show(texts[0])} is text, in a column that mostly has numbers", place)


def _numbers_as_text(sheet: Sheet, columns: Sequence[Argument]) -> Iterator[Notice]:
    for heading, _, values in columns:
        if values and all(type(value) is str and looks_numeric(value) for value in values):
            yield Notice(
                f"the column {heading!r} has numbers as text, such as {show(next(iter(values)))}, "
                "which are atoms and equal no number\nConvert them, if numbers are meant.",
                sheet.header,
            )


def _repeats(table: FactTable, columns: Sequence[Argument]) -> Iterator[Notice]:
    has_key = any(c.distinct is not c.terms and len(c.distinct) == len(table) for c in columns)
    if table.is_certain or has_key or len(set(table.rows)) == len(table):
        return
    first: dict[tuple[Term, ...], int] = {}
    for number, row in enumerate(table.rows):
        if (earlier := first.setdefault(row, number)) != number:
            yield Notice(
                f"{show(compound(table.predicate[0], row))} is also on line {table.locations[earlier].line}, "
                "and each such row is an independent cause of it",
                table.locations[number],
            )
