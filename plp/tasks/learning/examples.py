"""Examples, and ProbLog's files of them: clauses of evidence between lines of `---`."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace

from compile.errors import ImpossibleEvidence, PlpError
from compile.monitor import Monitor
from compile.source import Location, Source
from plp.grounding.grounder import ground
from plp.language.asking import read_goal
from plp.language.program import EVIDENCE, Clause, Program
from plp.language.reader import read_clauses
from plp.language.terms import Struct, Term, arguments, indicator, is_callable, is_ground, split_sign

_SEPARATOR = re.compile(r"^[ \t]*---.*", re.MULTILINE)
_END = ")."


class Examples:
    """Partial interpretations. A *cell* is twice the column of an observed atom, plus 1 if it is true."""

    def __init__(self) -> None:
        self.columns: dict[Term, int] = {}
        self.mentions: list[Location] = []  # the first of each column's atom
        self.cells = array("i")  # those of each example in turn
        self.ends = array("q", [0])
        self.counts = array("d")  # how often each example was seen
        self.places: list[tuple[int, Location]] = []  # the number of each, from 1, and its line
        self.given = 0

    def __len__(self) -> int:
        return len(self.counts)

    def cell(self, literal: Term, value: bool, mention: Location) -> int:
        atom, positive = split_sign(literal)
        if atom not in self.columns:
            self.columns[atom] = len(self.mentions)
            self.mentions.append(mention)
        return 2 * self.columns[atom] + (value == positive)

    def add(self, cells: Iterable[int], place: Location, count: float = 1) -> None:
        """One that observes nothing is as likely under any parameters, and is left out."""
        self.given += 1
        self.cells.extend(cells if count else ())
        if len(self.cells) > self.ends[-1]:
            self.ends.append(len(self.cells))
            self.counts.append(count)
            self.places.append((self.given, place))

    def impossible(self, index: int, why: str) -> ImpossibleEvidence:
        number, place = self.places[index]
        return ImpossibleEvidence(
            f"example {number:,} is impossible, whatever the parameters are\n{why}", place
        )


def read_evidence(source: Source, examples: Examples, monitor: Monitor) -> None:
    reader, start = _EvidenceReader(source, examples, monitor), 0
    for separator in _SEPARATOR.finditer(source.text):
        reader.read(start, separator.start())
        start = separator.end()
    reader.read(start, len(source.text))


class _EvidenceReader:
    def __init__(self, source: Source, examples: Examples, monitor: Monitor) -> None:
        self._source, self._examples, self._monitor = source, examples, monitor
        self._known: dict[str, int] = {}  # the cell for the text of a clause, which examples mostly repeat
        self._has_warned = False

    def read(self, start: int, end: int) -> None:
        text = self._source.text[start:end]
        if not text.strip():
            return
        *pieces, tail = text.split(_END)
        cells = list(map(self._known.get, pieces))
        if None in cells:
            self._learn_pieces(pieces, start)
            cells = list(map(self._known.get, pieces))
        place = Location(self._source, end - len(text.lstrip()), end)
        if None in cells or tail.strip():
            self._examples.add(self._cells(self._clauses(start, end)), place)
        else:
            self._examples.add(cells, place)  # type: ignore[arg-type]

    def _learn_pieces(self, pieces: list[str], start: int) -> None:
        """Stops at a piece that is not one plain observation, as when a comment or a rule holds the split."""
        for piece in pieces:
            end = start + len(piece) + len(_END)
            if piece not in self._known:
                try:
                    clauses = self._clauses(start, end)
                except PlpError:
                    return
                if len(clauses) != 1 or clauses[0].location.end != end:
                    return
                if (cell := self._plain_cell(clauses[0])) is None:
                    return
                self._known[piece] = cell
            start = end

    def _clauses(self, start: int, end: int) -> list[Clause]:
        def moved(location: Location) -> Location:
            return Location(self._source, start + location.start, start + location.end)

        try:
            clauses = read_clauses(Source(self._source.name, self._source.text[start:end]))
            return [_as_evidence(clause, moved(clause.location)) for clause in clauses]
        except PlpError as error:
            raise type(error)(error.message, error.location and moved(error.location)) from None

    def _plain_cell(self, clause: Clause) -> int | None:
        if clause.body or clause.labels or not _is_evidence(clause):
            return None
        literal, *stated = arguments(clause.heads[0])
        if not is_ground(literal) or not is_callable(literal) or stated not in ([], ["true"], ["false"]):
            return None
        return self._examples.cell(literal, stated != ["false"], clause.location)

    def _cells(self, clauses: list[Clause]) -> Iterator[int]:
        """As in ProbLog, an example is a program of its own, whose rules may generate its evidence."""
        others = []
        for clause in clauses:
            if (cell := self._plain_cell(clause)) is not None:
                yield cell
            elif not _is_evidence(clause) or arguments(clause.heads[0])[1:] != ("none",):
                others.append(clause)
        if any(map(_is_evidence, others)):
            for observation in ground(Program(tuple(others), unknown_fails=True)).evidence:
                atom = read_goal(observation.name, self._source.name)[0]
                yield self._examples.cell(atom, observation.value, observation.location or others[0].location)
        elif others and not self._has_warned:
            self._has_warned = True
            advice = "An example says what was observed, as in evidence(rain, true)."
            self._monitor.warn(
                f"clauses such as this are not evidence, and are ignored\n{advice}", others[0].location
            )


def _is_evidence(clause: Clause) -> bool:
    return len(clause.heads) == 1 and indicator(clause.heads[0]) in EVIDENCE


def _as_evidence(clause: Clause, location: Location) -> Clause:
    """ProbLog's examples may say `observe` for `evidence`."""
    heads = (Struct("evidence", arguments(h)) if indicator(h) == ("observe", 1) else h for h in clause.heads)
    return replace(clause, heads=tuple(heads), location=location)
