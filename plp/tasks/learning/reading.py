"""Examples from wherever users keep them: files, data frames, and Python's own collections.

A table has a row for each example and a column for each atom, with blanks for the unobserved. With a target,
it has a row for each instance of that relation instead, and all the rows are one example.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from operator import getitem
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from compile.errors import InputError, PlpError
from compile.files import read_text
from compile.monitor import Monitor
from compile.source import Location, Source, Spans
from compile.tables import DELIMITERS, Sheet, folded, read_sheet
from plp.language.asking import read_goal
from plp.language.asp.program import CLASSICAL_NEGATION, AnswerSetProgram
from plp.language.csv_facts import Layout, argument_columns
from plp.language.program import Program
from plp.language.tables.cells import Cells, term_of
from plp.language.tables.frames import as_record, named_columns, sheet_of
from plp.language.tables.memo import Memo
from plp.language.terms import Struct, Term, Var, compound, indicator, split_sign, variables
from plp.language.unification import substitute
from plp.tasks.learning.examples import Examples, read_evidence
from plp.tasks.learning.results import LearningOptions

TABLE_SUFFIXES = (".csv", ".tsv")
HEADER_REACH = 10_000  # characters

# Spreadsheets write TRUE and FALSE in their user's language.
_TRUE = "true t yes y wahr vrai verdadero vero verdadeiro waar sant sand tosi prawda pravda igaz истина"
_FALSE = "false f no n falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis ложь"
WORDS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
BLANKS = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}
COUNT = "count"
NO_CELL = -1

_BIT = re.compile(r"([01])(?:[.,]0+)?")

States: TypeAlias = Mapping[str, Mapping[str, Term]]  # for each variable of a network, its states' literals


def read_examples(
    sources: Sequence[object], model: Program, options: LearningOptions, states: States, monitor: Monitor
) -> Examples:
    """Each source is a path, a data frame, a mapping of columns, or an iterable of mappings."""
    examples = Examples()
    with monitor.stage("read examples") as details:
        if options.target is not None:
            _read_instances(sources, Layout.of(options.target, None, options.label), examples)
        else:
            tables = _TableReader(examples, model, options.count, states, monitor)
            for source in sources:
                if not isinstance(source, str | PathLike):
                    tables.read_data(source)
                elif Path(source).suffix.lower() in TABLE_SUFFIXES or states:
                    tables.read_file(_text(source))
                else:
                    read_evidence(_text(source), model, examples, monitor)
        details.update(examples=len(examples), atoms=len(examples.columns))
    if not examples:
        raise InputError(
            "the examples observe nothing\n"
            "Give clauses such as evidence(rain, true). with a line of --- between examples,\n"
            "or a .csv file with a column for each atom, or with --target, a row for each."
        )
    return examples


def _text(path: str | PathLike[str]) -> Source:
    return Source(str(Path(path)), read_text(path))


def _read_instances(sources: Sequence[object], target: Layout, examples: Examples) -> None:
    """The layout's column of probabilities is that of the truth values."""
    cells = []
    for source in sources:
        if isinstance(source, str | PathLike):
            sheet = read_sheet(_text(source), target.headings)
        else:
            sheet = sheet_of(source, "<examples>", target.headings)
        label = None if target.probability is None else sheet.position(target.probability)
        others = (at for at, heading in enumerate(sheet.headings) if heading and at != label)
        positions = list(others if target.arguments is None else map(sheet.position, target.arguments))
        examples.target = compound(target.name, [Var("_") for _ in positions])
        rows = zip(*argument_columns(sheet, positions), strict=True)
        truths = [True] * len(sheet.locations) if label is None else _truths(sheet, label)
        for row, truth, place in zip(rows, truths, sheet.locations, strict=False):
            cell = examples.cell(Struct(target.name, row), bool(truth), place)  # a closed world spares it too
            cells += [] if truth is None else [cell]
    examples.add(cells, sheet.header)


def _truths(sheet: Sheet, position: int) -> list[bool | None]:
    column, known = list(map(_word, sheet.columns[position])), dict[str, bool | None]()
    for word in dict.fromkeys(column):
        try:
            known[word] = None if word in BLANKS else _truth(word, sheet.headings[position])
        except InputError as error:
            raise InputError(error.message, sheet.locations[column.index(word)]) from None
    return list(map(known.__getitem__, column))


def _word(value: object) -> str:
    return "" if value is None else str(value).strip().casefold()


def _truth(word: str, heading: str) -> bool:
    if word in WORDS:
        return WORDS[word]
    if bit := _BIT.fullmatch(word):
        return bit[1] == "1"
    raise InputError(
        f"{word!r} is not a truth value, in the column {heading!r}\n"
        "Write TRUE or FALSE, yes or no, or 1 or 0, and leave the cell blank if it was not observed."
    )


class _TableReader:
    """Adds a table's rows to the examples. `count` heads the column of counts."""

    def __init__(
        self, examples: Examples, model: Program, count: str | None, states: States, monitor: Monitor
    ) -> None:
        self.examples, self.monitor = examples, monitor
        self.predicates = {*model.predicates, *model.declared}
        self.predicates |= {CLASSICAL_NEGATION} if isinstance(model, AnswerSetProgram) else set()
        self._count, self._states = count, states
        self._variables = {folded(name): name for name in states} | {name: name for name in states}
        self._columns: dict[tuple[str, str | None], Memo[Any, int]] = {}

    def read_file(self, source: Source) -> None:
        # The first cell that names one of the program's predicates shows the header, below any titles.
        names = {*(name for name, _ in self.predicates), *(_spellings(name)[1] for name in self._states)}
        cells = (cell.strip() for cell in re.split(rf'[{DELIMITERS}"\n]', source.text[:HEADER_REACH]))
        known = (cell for cell in cells if not names.isdisjoint(_spellings(cell.partition("(")[0])))
        sheet = read_sheet(source, list(islice(known, 1)))
        headings = _rejoined(sheet.headings)
        self._read(sheet._replace(headings=headings + [""] * (len(sheet.columns) - len(headings))))

    def read_data(self, data: Any) -> None:
        """Examples that are listed one by one may each be about other atoms, so they are not made a table."""
        if not isinstance(data, list | tuple) and named_columns(data) is not None:
            self._read(sheet_of(data, "<examples>"))
            return
        rows = list(data)
        source = Source("<examples>", "\n" * len(rows))
        for number, row in enumerate(rows):
            record = as_record(row)
            pairs = list(
                record.items() if record is not None else row if isinstance(row, Iterable) else [row]
            )
            if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
                raise TypeError(f"expected an example such as {{'rain': True}}, not {row!r:.60}")
            headings, columns = [str(atom) for atom, _ in pairs], [[value] for _, value in pairs]
            self._read(Sheet(headings, columns, Location(source, 0, 0), Spans(source, [number], [number])))

    def _read(self, sheet: Sheet) -> None:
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
        is_atom = (COUNT, 0) in self.predicates or COUNT in self._variables
        return sheet.position(COUNT) if sheet.find(COUNT) and not is_atom else None

    def _column(self, heading: str, sheet: Sheet) -> Memo[Any, int]:
        """The cell that each value stands for."""
        if (key := (heading, sheet.delimiter)) not in self._columns:
            alone = Location(Source("<heading>", heading), 0, len(heading))
            place = sheet.header.at(heading) if sheet.delimiter else alone
            if name := self._variables.get(heading) or self._variables.get(folded(heading)):
                cell = _state_cells(name, self._states[name], place, self.examples)
            else:
                cell = self._atom_cells(heading, place, Cells((), ",").term if sheet.delimiter else term_of)
            self._columns[key] = Memo(cell)
        return self._columns[key]

    def _atom_cells(self, heading: str, place: Location, term: Callable[[Any], Term]) -> Callable[[Any], int]:
        """Under a ground atom, the values are truth values.

        Under an atom with one variable, such as `sky(_)`, or under the bare name of a predicate with one
        argument, they are that argument.
        """
        atom = self._atom(heading)
        unknowns, is_known = variables(atom), indicator(split_sign(atom)[0]) in self.predicates
        if len(unknowns) > 1 and is_known:
            raise InputError(f"the heading {heading} has more than one variable for a cell to fill", place)

        def cell(value: object) -> int:
            if (word := _word(value)) in BLANKS:
                return NO_CELL
            if not heading:
                raise InputError("this row has a cell under no heading")
            if unknowns and is_known:
                return self.examples.cell(substitute(atom, {unknowns[0]: term(value)}), True, place)
            # Truth values show that the heading is meant as an atom, so grounding will say if it is unknown.
            if is_known or (word in WORDS and len(word) > 1 and not unknowns and not self._states):
                return self.examples.cell(atom, _truth(word, heading), place)
            self.monitor.warn(f"the column {heading!r} is ignored, since the program has no such atom", place)
            return NO_CELL

        return cell

    def _atom(self, heading: str) -> Term:
        """The atom that a heading names."""
        if heading.startswith("-") and CLASSICAL_NEGATION in self.predicates:
            return Struct("-", (self._atom(heading[1:]),))
        for name in _spellings(heading):
            if (name, 0) in self.predicates:
                return name
            if (name, 1) in self.predicates:
                return Struct(name, (Var("_"),))
        try:
            term = read_goal(heading[:1].lower() + heading[1:], "<heading>")[0]
        except PlpError:
            return heading
        return term if type(term) is Struct or type(term) is str else heading


def _state_cells(
    name: str, states: Mapping[str, Term], place: Location, examples: Examples
) -> Callable[[Any], int]:
    """Under a network's variable, the values are its states, in any spelling that fits only one of them."""

    def cell(value: object) -> int:
        text = "" if value is None else str(value).strip()
        fitting = (
            [text] if text in states else [state for state in states if _meaning(state) == _meaning(text)]
        )
        if len(fitting) == 1:
            return examples.cell(states[fitting[0]], True, place)
        if _word(value) in BLANKS:
            return NO_CELL
        raise InputError(f"{name} has no state {text!r}: its states are {', '.join(states)}")

    return cell


def _meaning(state: str) -> object:
    """What a spreadsheet or a data frame keeps of a state: 1.0 for 1, and True for TRUE."""
    with suppress(ValueError):
        return float(state)
    return state.casefold()


def _spellings(heading: str) -> tuple[str, str]:
    """`Wet grass` may stand for `wet_grass`."""
    return heading, folded(heading).replace(" ", "_")


def _rejoined(cells: Sequence[str]) -> list[str]:
    """The headings, of which one such as `edge(a,b)` has come apart unless it was in quotes."""
    headings: list[str] = []
    for cell in cells:
        if headings and headings[-1].count("(") > headings[-1].count(")"):
            headings[-1] += f",{cell}"
        else:
            headings.append(cell)
    return headings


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
