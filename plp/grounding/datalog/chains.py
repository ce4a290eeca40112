"""A join on comparisons, as a chain over the sorted values.

`beaten(X) :- bid(_,Y), Y > X` has an instance for each pair of bids. But the bids above X are a span of the
sorted bids, and "one of this span holds" is "its first holds, or one of the next span does". So each call
takes a binary search and one atom, and all the calls together take a rule for each bid and each call.
A test that two values differ cuts rows out of the span. The numbers of `between(1,K,X)` are a span too.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import isnan
from typing import Any, NamedTuple, TypeAlias

from compile.errors import InputError
from plp.grounding.builder import CERTAIN, Builder
from plp.grounding.context import Context, Site
from plp.grounding.datalog.plans import Comparison, Search
from plp.grounding.datalog.tables import Table, Tables, packed, unpacked
from plp.language.arithmetic import evaluate
from plp.language.tables.memo import Memo
from plp.language.terms import Term
from plp.language.unification import standard_order

OVERLAP = 4  # rules for each row and each span, past which the spans are halved so that they share ends

Span: TypeAlias = tuple[int, int]  # from one position up to another, which it does not include


class _Row(NamedTuple):
    keys: tuple[Any, ...]  # its side of each comparison
    carried: tuple[Term, ...]  # what the later goals need of it
    literal: int


class Chain:
    """Answers one step, whose `rows` are compared with values that each call brings."""

    def __init__(
        self, search: Search, rows: Tables, rest: Tables, builder: Builder, context: Context, site: Site
    ) -> None:
        self._search, self._rows, self._rest = search, rows, rest
        self._builder, self._context, self._site = builder, context, site
        self._compared = Memo(standard_order())  # the terms whose order the program asks about
        self._ranks = [self._rank(comparison) for comparison in search.comparisons]
        self._equal, self._unequal, self._ordered = (
            [n for n, comparison in enumerate(search.comparisons) if comparison.relation in relations]
            for relations in (["="], ["\\="], ["<", "=<", ">", ">="])
        )
        self._sorted: dict[Any, dict[tuple[Any, ...], _Sorted]] = {}

    def answers(self, key: Any, others: Sequence[Term]) -> Table:
        """For each value of the outputs, the literal that some row compares rightly with these others."""
        if key not in self._sorted:
            self._sorted[key] = self._sort(self._rows[key])
        if not self._sorted[key]:
            return {}
        bounds = self._keys(others)
        if (rows := self._sorted[key].get(tuple([bounds[n] for n in self._equal]))) is None:
            return {}
        spans = [self._span(rows, bounds)]
        for position in sorted(p for n in self._unequal for p in rows.places[n].get(bounds[n], ())):
            if (start := spans[-1][0]) <= position < (end := spans[-1][1]):
                spans[-1:] = (start, position), (position + 1, end)
        for span in spans if self._search.is_lazy else [(0, len(rows.rows))]:
            rows.complete(span, self._rest)
        return _answers(rows.links, spans, self._builder)

    def finish(self) -> None:
        """Give the atoms their rules, now that it is known which spans there are."""
        sorted_rows = (rows for parts in self._sorted.values() for rows in parts.values())
        _add_rules((rows.links for rows in sorted_rows), self._builder, self._site)
        self._context.order.check(self._compared, self._site.location)
        self._sorted.clear()

    def _rank(self, comparison: Comparison) -> Callable[[Term], Any]:
        if comparison.is_numeric:
            return _number
        if not comparison.is_order:
            return lambda term: term
        return self._compared.__getitem__ if comparison.is_written_on_terms else standard_order()

    def _keys(self, sides: Sequence[Term]) -> tuple[Any, ...]:
        return tuple([rank(side) for rank, side in zip(self._ranks, sides, strict=True)])

    def _sort(self, table: Table) -> dict[tuple[Any, ...], "_Sorted"]:
        """The rows in order, apart for each value that must be equal."""
        count, parts = len(self._ranks), defaultdict(list)
        for answer, literal in table.items():
            values = unpacked(answer, self._search.width)
            row = _Row(self._keys(values[:count]), values[count:], literal)
            parts[tuple([row.keys[n] for n in self._equal])].append(row)
        return {equal: _Sorted(rows, self._ordered[:1], self._unequal) for equal, rows in parts.items()}

    def _span(self, rows: "_Sorted", bounds: Sequence[Any]) -> Span:
        start, end = 0, len(rows.rows)
        for n in self._ordered:
            relation = self._search.comparisons[n].relation
            cut = (bisect_left if relation in ("<", ">=") else bisect_right)(rows.keys, bounds[n])
            start, end = (max(start, cut), end) if ">" in relation else (start, min(end, cut))
        return start, end


class NumberChain:
    """Answers one step that solves the `rest` for each number of a range, of which one end never moves."""

    def __init__(self, rest: Tables, builder: Builder, context: Context, site: Site) -> None:
        self._rest, self._builder, self._growth, self._site = rest, builder, context.growth, site
        self._solved: dict[tuple[Term, ...], Span] = {}
        self._links: dict[tuple[Term, ...], dict[Any, _Links]] = defaultdict(lambda: defaultdict(_Links))

    def answers(self, inputs: tuple[Term, ...], low: Term, high: Term) -> Table:
        if type(low) is not int or type(high) is not int:
            raise InputError("a bound is no integer")  # so the clause is grounded again, as it is written
        if low > high:
            return {}
        links, (start, end) = self._links[inputs], self._solved.get(inputs, (low, low))
        self._solved[inputs] = min(start, low), max(end, high + 1)
        for first, last in (low, start - 1), (end, high):
            if (numbers := self._growth.between(first, last)) is None:
                raise InputError("there are too many numbers")  # likewise
            for number in numbers:
                for answer, literal in self._rest[packed((*inputs, number))].items():
                    links[answer].add(number, (literal, CERTAIN))
        return _answers(links, [(low, high + 1)], self._builder)

    def finish(self) -> None:
        _add_rules(self._links.values(), self._builder, self._site)
        self._links.clear()


def _answers(links: Mapping[Any, "_Links"], spans: Sequence[Span], builder: Builder) -> Table:
    literals = ((answer, own.literal(spans, builder.new_intermediate)) for answer, own in links.items())
    return {answer: literal for answer, literal in literals if literal is not None}


def _add_rules(chains: Iterable[Mapping[Any, "_Links"]], builder: Builder, site: Site) -> None:
    emit = builder.batch(site.location, 1, 2, has_choice=False).values.extend
    for links in (links for by_answer in chains for links in by_answer.values()):
        for rule in links.rules(builder.new_intermediate):
            emit(rule)


def _number(term: Term) -> float:
    value = term if type(term) is int else evaluate(term)
    if type(value) is float and isnan(value):
        raise InputError("nan has no place in an order")  # so the clause is grounded again, as it is written
    return value


class _Sorted:
    """Rows, in the order of one of their keys if any is given, and with their places by some others."""

    def __init__(self, rows: list[_Row], order: Sequence[int], indexed: Iterable[int]) -> None:
        self.rows = sorted(rows, key=lambda row: row.keys[order[0]]) if order else rows
        self.keys = [row.keys[n] for n in order for row in self.rows]
        self.places: dict[int, dict[Any, list[int]]] = {n: {} for n in indexed}
        for n, places in self.places.items():
            for position, row in enumerate(self.rows):
                places.setdefault(row.keys[n], []).append(position)
        self.links: dict[Any, _Links] = defaultdict(_Links)  # by the values of the outputs
        self._is_complete = bytearray(len(rows))
        self._left = len(rows)

    def complete(self, span: Span, rest: Tables) -> None:
        """Solve the goals after the comparisons. As in the clause, only a row that passes comes to them."""
        position, end = span
        while self._left and (position := self._is_complete.find(False, position, end)) >= 0:
            self._is_complete[position], row = True, self.rows[position]
            self._left -= 1
            for answer, literal in rest[packed(row.carried)].items():
                self.links[answer].add(position, (row.literal, literal))


class _Links:
    """The rows that give one answer, and an atom for each span of them that has been asked for."""

    def __init__(self) -> None:
        self._positions: list[int] = []
        self._certain: list[int] = []
        self._bodies: dict[int, tuple[int, int]] = {}
        self._atoms: dict[tuple[Span, ...], int] = {}

    def add(self, position: int, body: tuple[int, int]) -> None:
        self._bodies[position] = body
        insort(self._positions, position)
        if not any(body):
            insort(self._certain, position)

    def literal(self, spans: Iterable[Span], new_atom: Callable[[], int]) -> int | None:
        """That some row in one of these spans holds, or None if they have no row."""
        positions, certain, tight = self._positions, self._certain, []
        for start, end in spans:
            if certain and bisect_left(certain, start) < bisect_left(certain, end):
                return CERTAIN
            if (first := bisect_left(positions, start)) < (after := bisect_left(positions, end)):
                tight.append((positions[first], positions[after - 1] + 1))
        if tight and (key := tuple(tight)) not in self._atoms:
            self._atoms[key] = new_atom()
        return self._atoms[key] if tight else None

    def rules(self, new_atom: Callable[[], int]) -> Iterator[tuple[int, int, int]]:
        """Each rule as its head and two literals. Here a span counts only the rows that are links."""
        positions, atoms = self._positions, defaultdict[Span, int](new_atom)
        unions: dict[int, Sequence[Span]] = {}
        for spans, atom in self._atoms.items():
            parts = [(bisect_left(positions, start), bisect_left(positions, end)) for start, end in spans]
            if len(parts) == 1:
                atoms[parts[0]] = atom
            else:
                unions[atom] = parts
        inner = _inner_spans({*atoms, *(part for parts in unions.values() for part in parts)})
        if sum(_size(span) - _size(inner[span]) for span in inner) > OVERLAP * (len(positions) + len(inner)):
            halves = {span: _halves(span) for span in inner if _size(span) > 1}
            unions |= {atoms[span]: parts for span, parts in halves.items()}
            inner = _inner_spans(inner.keys() - halves.keys() | {h for two in halves.values() for h in two})
        for atom, union in unions.items():
            yield from ((atom, atoms[part], CERTAIN) for part in union if atoms[part] != atom)
        for span, (start, end) in inner.items():
            if start < end:
                yield atoms[span], atoms[start, end], CERTAIN
            for index in (*range(span[0], start), *range(end, span[1])):
                yield atoms[span], *self._bodies[positions[index]]


def _size(span: Span) -> int:
    return span[1] - span[0]


def _inner_spans(spans: Iterable[Span]) -> dict[Span, Span]:
    """For each span, the longest other one inside it that shares an end, or else an empty one."""
    inner = {span: (span[0], span[0]) for span in sorted(spans)}
    for end, ordered in enumerate([list(inner), sorted(inner, key=lambda span: (span[1], -span[0]))]):
        for shorter, longer in pairwise(ordered):
            if shorter[end] == longer[end] and _size(shorter) > _size(inner[longer]):
                inner[longer] = shorter
    return inner


def _halves(span: Span) -> tuple[Span, Span]:
    """A span cut at its roundest binary number, where the spans that overlap it are likely to be cut too."""
    start, end = span
    shift = (start ^ (end - 1)).bit_length() - 1
    middle = (end - 1) >> shift << shift
    return (start, middle), (middle, end)
