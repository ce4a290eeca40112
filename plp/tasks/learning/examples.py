"""Examples, and ProbLog's files of them: clauses of evidence between lines of `---`."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from typing import Any, NamedTuple

from compile.errors import ImpossibleEvidence, InputError, PlpError
from compile.monitor import Monitor
from compile.source import Location, Source
from plp.grounding.grounder import ground
from plp.language.asking import read_goal
from plp.language.asp.program import AnswerSetProgram
from plp.language.printing import show
from plp.language.program import EVIDENCE, Clause, Program
from plp.language.reader import read_clauses
from plp.language.tables.memo import Memo
from plp.language.terms import Struct, Term, arguments, indicator, is_callable, is_ground, split_sign

_SEPARATOR = re.compile(r"^[ \t]*---.*", re.MULTILINE)
_END = ")."
_PLAIN = re.compile(r"\s*(evidence)\(([^%\n]*?[\w')\]])(?:, ?(true|false))?")  # up to that end
_WRAPPER = "observed atom"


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
        self.target: Term | None = None  # if there is one example, whose rows are instances of this goal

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

    def row(self, column: int) -> Location | None:
        """The line of a target's table that is about this column's atom."""
        return self.mentions[column] if self.target is not None and column < len(self.mentions) else None

    def impossible(self, index: int, why: str, row: Location | None) -> ImpossibleEvidence:
        number, place = self.places[index]
        what = f"example {number:,} is" if self.target is None else "the rows are"
        return ImpossibleEvidence(f"{what} impossible, whatever the parameters are\n{why}", row or place)


def read_evidence(source: Source, model: Program, examples: Examples, monitor: Monitor) -> None:
    """Add the file's examples, whose rules may read the certain atoms of the `model`."""
    reader = _EvidenceReader(source, examples)
    ends = [0, *(end for separator in _SEPARATOR.finditer(source.text) for end in separator.span())]
    spans = zip(ends[::2], [*ends[1::2], len(source.text)], strict=True)
    blocks: list[_Block] = []
    for block in filter(None, starmap(reader.read, spans)):
        if block.clauses or blocks:
            blocks.append(block)
        else:
            examples.add(block.cells, block.place)
    # Rules wait until all have been read, since what one example defines, another may leave empty.
    declared = Program(tuple(clause for block in blocks for clause in block.clauses)).predicates
    model = replace(model, declared=model.declared.union(declared, [(_WRAPPER, 1)]))
    ignored = [
        block.clauses[0] for block in blocks if block.clauses and not any(map(_is_evidence, block.clauses))
    ]
    if ignored:
        advice = "An example says what was observed, as in evidence(rain, true)."
        monitor.warn(f"clauses such as this are not evidence, and are ignored\n{advice}", ignored[0].location)
    for cells, clauses, place in blocks:
        examples.add([*cells, *_generated(clauses, model, examples)] if clauses else cells, place)


def _generated(clauses: Sequence[Clause], model: Program, examples: Examples) -> Iterator[int]:
    """The cells that an example's rules give. A predicate that it defines hides the model's."""
    if not any(map(_is_evidence, clauses)):
        return
    if isinstance(model, AnswerSetProgram):
        raise InputError(
            "the examples of an answer-set program are plain observations, as in evidence(rain, true).",
            next(filter(_is_evidence, clauses)).location,
        )
    own = Program(tuple(_wrapped(clause) if _is_evidence(clause) else clause for clause in clauses))
    for observation in ground(model.without(*own.predicates) + own).evidence:
        place = observation.location or clauses[0].location
        (atom,) = arguments(read_goal(observation.name, place.source.name)[0])
        if not is_callable(atom):
            raise InputError(f"{show(atom)} is not an atom, so it cannot be observed", place)
        yield examples.cell(atom, observation.value, place)


def _wrapped(evidence: Clause) -> Clause:
    """Evidence on a wrapper that nothing derives, so that the model is not grounded for each example."""
    atom, *value = arguments(evidence.heads[0])
    if value and is_ground(value[0]) and value[0] not in ("true", "false"):
        return evidence  # which is refused in its own words
    return replace(evidence, heads=(Struct("evidence", (Struct(_WRAPPER, (atom,)), *value)),))


class _Block(NamedTuple):
    """The text between two lines of `---`."""

    cells: Sequence[int]  # of its plain observations
    clauses: Sequence[Clause]  # the others
    place: Location


class _EvidenceReader:
    def __init__(self, source: Source, examples: Examples) -> None:
        self._source, self._examples = source, examples
        self._known: dict[str, int] = {}  # the cell for the text of a clause, which examples mostly repeat
        self._literals = Memo(_ground_literal)

    def read(self, start: int, end: int) -> _Block | None:
        text = self._source.text[start:end]
        if not text.strip():
            return None
        *pieces, tail = text.split(_END)
        cells: list[Any] = list(map(self._known.get, pieces))
        if None in cells:
            self._learn_pieces(pieces, start)
            cells = list(map(self._known.get, pieces))
        place = Location(self._source, end - len(text.lstrip()), end)
        if None not in cells and not tail.strip():
            return _Block(cells, (), place)
        cells, others = [], []
        for clause in self._clauses(start, end):
            if (cell := self._plain_cell(clause)) is not None:
                cells.append(cell)
            elif not _is_evidence(clause) or arguments(clause.heads[0])[1:] != ("none",):
                others.append(clause)
        return _Block(cells, others, place)

    def _learn_pieces(self, pieces: list[str], start: int) -> None:
        """Stops at a piece that is not one plain observation, as when a comment or a rule holds the split."""
        for piece in pieces:
            end = start + len(piece) + len(_END)
            if piece not in self._known:
                if not (plain := _PLAIN.fullmatch(piece)) or (literal := self._literals[plain[2]]) is None:
                    return
                place = Location(self._source, start + plain.start(1), end)
                self._known[piece] = self._examples.cell(literal, plain[3] != "false", place)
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


def _ground_literal(text: str) -> Term | None:
    with suppress(PlpError):
        term = read_goal(text, "")[0]
        if is_ground(term) and is_callable(term) and indicator(term) != (",", 2):
            return term
    return None


def _is_evidence(clause: Clause) -> bool:
    return len(clause.heads) == 1 and indicator(clause.heads[0]) in EVIDENCE


def _as_evidence(clause: Clause, location: Location) -> Clause:
    """ProbLog's examples may say `observe` for `evidence`."""
    heads = (Struct("evidence", arguments(h)) if indicator(h) == ("observe", 1) else h for h in clause.heads)
    return replace(clause, heads=tuple(heads), location=location)
