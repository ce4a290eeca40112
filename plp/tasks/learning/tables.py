"""Examples as a table: a column for each atom, a row for each example, and blanks for the unobserved."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from operator import getitem
from typing import Any

from compile.errors import InputError, PlpError
from compile.monitor import Monitor
from compile.source import Location, Source
from compile.tables import Sheet
from plp.language.asking import read_goal
from plp.language.tables.cells import Cells, term_of
from plp.language.terms import Indicator, Struct, Term, Var, indicator, split_sign, variables
from plp.language.unification import substitute
from plp.tasks.learning.examples import Examples

# Spreadsheets write TRUE and FALSE in their user's language.
_TRUE = "true t yes y wahr vrai verdadero vero verdadeiro waar sant sand tosi prawda pravda igaz истина"
_FALSE = "false f no n falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis ложь"
WORDS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
BLANKS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}
COUNT = "count"
NO_CELL = -1

_BIT = re.compile(r"([01])(?:[.,]0+)?")


class TableReader:
    """Adds rows to the examples. `predicates` are the program's, and `count` heads the column of counts."""

    def __init__(
        self, examples: Examples, predicates: Collection[Indicator], count: str | None, monitor: Monitor
    ) -> None:
        self.examples, self.predicates, self.monitor = examples, predicates, monitor
        self._count = count
        self._columns: dict[tuple[str, str | None], _Column] = {}

    def read(self, sheet: Sheet) -> None:
        counts = self._count_column(sheet)
        # A first column with no heading is an index, such as pandas writes.
        used = [n for n, heading in enumerate(sheet.headings) if n != counts and (n or heading)]
        columns = [self._column(sheet.headings[position], sheet) for position in used]
        for row, values in enumerate(zip(*(sheet.columns[position] for position in used), strict=True)):
            try:
                cells = [cell for cell in map(getitem, columns, values) if cell != NO_CELL]
                count = 1 if counts is None else _count(sheet.columns[counts][row])
            except InputError as error:
                raise InputError(error.message, sheet.locations[row]) from None
            self.examples.add(cells, sheet.locations[row], count)

    def _count_column(self, sheet: Sheet) -> int | None:
        if self._count is not None:
            return sheet.position(self._count)
        return sheet.position(COUNT) if sheet.find(COUNT) and (COUNT, 0) not in self.predicates else None

    def _column(self, heading: str, sheet: Sheet) -> _Column:
        if (key := (heading, sheet.delimiter)) not in self._columns:
            if sheet.delimiter:
                self._columns[key] = _Column(heading, sheet.header.at(heading), Cells((), ",").term, self)
            else:
                place = Location(Source("<heading>", heading), 0, len(heading))
                self._columns[key] = _Column(heading, place, term_of, self)
        return self._columns[key]


class _Column(dict[Any, int]):
    """The cell that each value stands for.

    Under a ground atom, the values are truth values. Under an atom with one variable, such as `sky(_)`, or
    under the bare name of a predicate with one argument, they are that argument.
    """

    def __init__(
        self, heading: str, place: Location, term: Callable[[Any], Term], reader: TableReader
    ) -> None:
        self._heading, self._place, self._term, self._reader = heading, place, term, reader
        self._atom = _atom(heading, reader.predicates)
        self._variables = variables(self._atom)
        self._is_known = indicator(split_sign(self._atom)[0]) in reader.predicates
        if len(self._variables) > 1 and self._is_known:
            raise InputError(f"the heading {heading} has more than one variable for a cell to fill", place)

    def __missing__(self, value: object) -> int:
        self[value] = cell = NO_CELL if value is None else self._cell(value)
        return cell

    def _cell(self, value: object) -> int:
        word, examples = str(value).strip().casefold(), self._reader.examples
        if word in BLANKS:
            return NO_CELL
        if not self._heading:
            raise InputError("this row has a cell under no heading")
        if self._variables and self._is_known:
            return examples.cell(
                substitute(self._atom, {self._variables[0]: self._term(value)}), True, self._place
            )
        # Truth values show that the heading is meant as an atom, so if it is unknown, grounding will say so.
        if word in WORDS and (self._is_known or (len(word) > 1 and not self._variables)):
            return examples.cell(self._atom, WORDS[word], self._place)
        if not self._is_known:
            message = f"the column {self._heading!r} is ignored, since the program has no such atom"
            self._reader.monitor.warn(message, self._place)
            return NO_CELL
        if bit := _BIT.fullmatch(word):
            return examples.cell(self._atom, bit[1] == "1", self._place)
        raise InputError(
            f"{value!r} is not a truth value, in the column {self._heading!r}\n"
            "Write TRUE or FALSE, yes or no, or 1 or 0, and leave the cell blank if it was not observed."
        )


def _atom(heading: str, predicates: Collection[Indicator]) -> Term:
    """The atom that a heading names. `Wet grass` may stand for `wet_grass`."""
    for name in heading, "_".join(heading.casefold().split()):
        if (name, 0) in predicates:
            return name
        if (name, 1) in predicates:
            return Struct(name, (Var("_"),))
    try:
        term = read_goal(heading[:1].lower() + heading[1:], "<heading>")[0]
    except PlpError:
        return heading
    return term if type(term) is Struct or type(term) is str else heading


def _count(value: object) -> float:
    if isinstance(value, str) and re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", value):
        raise InputError(
            f"the count {value} could be in thousands\nLeave out the separator, or add a decimal."
        )
    try:
        count = float(str(value).replace(",", "."))
    except ValueError:
        count = math.nan
    if not 0 <= count < math.inf:
        raise InputError(f"{value!r} is not a count\nEach row needs a number, 0 or more.")
    return count
