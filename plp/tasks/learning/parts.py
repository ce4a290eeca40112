"""The parts of a ground program whose likelihoods multiply, each in a form that its like share.

The program is cut at its inputs. With complete data, every atom outside a cycle is then a part of its own,
however wide the program is. Parts of one shape share a model, whichever individuals they are about.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from backends.model import UNOBSERVED
from compile.errors import LimitError
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import dependencies
from compile.program.ground import NO_HEAD
from compile.program.ragged import Ints, Mask, Ragged, offsets_of
from compile.program.searches import components
from plp.tasks.learning.observed import Cases, Observed, sorted_by_form, unrolled
from plp.tasks.learning.weights import Weights

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

DENSE = 0.25  # if the examples observe less of a part than this, they may be cheaper taken apart
LARGE_CYCLE = 10  # observed atoms, from which cycles are worth breaking where each example has false ones
FEW_SHAPES = 200  # more take longer to compile than the whole part takes to run
MAX_CELLS = 50_000_000  # in the matrix of a whole part
FEW_RULES, MAX_RULES = 10_000_000, 20_000_000  # that are read to take examples apart, on trial and at need
RARE = 1_000  # rules in all the rows of a shape: fewer cost less to copy than a model of their own does
WORTH_PACKING = 4  # models that one must replace
MAX_KEY = 2**62

OBSERVED, HIDDEN, INPUT = range(3)


class Shape(NamedTuple):
    """A part without its names and probabilities. Its atoms are the observed ones, the hidden, the inputs."""

    observed: int
    hidden: int
    inputs: int
    columns: tuple[bytes, ...]  # those of its rules, and then whether each choice is learned

    @property
    def rules(self) -> RuleTable:
        head_counts, heads, goal_counts, goals, choices, _ = (
            np.frombuffer(c, np.int32) for c in self.columns
        )
        ragged = Ragged(offsets_of(head_counts), heads), Ragged(offsets_of(goal_counts), goals)
        return RuleTable(*ragged, choices, np.zeros(len(choices), np.int32), [None])

    @property
    def size(self) -> int:
        """The number of its rules."""
        return len(np.frombuffer(self.columns[0], np.int32))

    @property
    def learned(self) -> Mask:
        return np.frombuffer(self.columns[-1], np.int32).astype(bool)


class Rows(NamedTuple):
    """What the examples say about the parts of one shape. The last four fields have an entry for each row."""

    shape: Shape
    starts: Ints  # of the shape's choices, for each use of it
    uses: Ints
    evidence: Evidence  # on the observed atoms, and then on the inputs
    counts: Floats
    origins: Ints  # one of the user's examples that gives the row


@dataclass(frozen=True, eq=False)
class Parts:
    """The parts of one shape. Each matrix has a row for each, with what stands in the shape's places."""

    data: Observed
    shape: Shape
    atoms: Ints
    starts: Ints

    def rows(self) -> Rows:
        """A row for each part and each example that observes some of it."""
        shape, (cells, rows, parts, examples) = self.shape, self._cells
        evidence = np.full((len(parts), shape.observed + shape.inputs), UNOBSERVED, np.int8)
        evidence[rows, cells.owners % shape.observed] = cells.values & 1
        for column, atoms in enumerate(self.atoms.T[shape.observed + shape.hidden :], shape.observed):
            evidence[:, column] = self.data.inputs(atoms[parts], examples)
        return Rows(
            shape, self.starts, parts, evidence, self.data.counts[examples], self.data.origins[examples]
        )

    def pieces(self, weights: Weights) -> list[Rows] | None:
        """Rows of smaller shapes, if each example needs only a little of a part, in one of a few shapes."""
        observed, size = self.atoms[:, : self.shape.observed], self._size
        on_cycles = dependencies(self.data.program).on_cycle[observed[0]].sum()
        is_sparse = len(self._cells[0].values) < DENSE * size
        if size > MAX_CELLS and is_sparse:
            return self.apart(weights)
        if is_sparse or self.shape.inputs > 1 or (on_cycles >= LARGE_CYCLE and len(self._cells[2]) > 1):
            copies = unrolled(self.data, self._cases(), weights, FEW_RULES)
            if copies and len(found := cut(copies, weights)) <= FEW_SHAPES:
                return [parts.rows() for parts in found]
        return None

    def apart(self, weights: Weights) -> list[Rows]:
        """Every example gets only what it needs, however many shapes that makes."""
        return case_by_case(self.data, self._cases(), weights)

    @cached_property
    def _cells(self) -> tuple[Ragged, Ints, Ints, Ints]:
        """The cells of the observed atoms, the row of each, and the part and the example of each row."""
        cells, count = (
            self.data.cells.take(self.atoms[:, : self.shape.observed].ravel()),
            len(self.data.counts),
        )
        if self.shape.observed == 1:
            return cells, np.arange(len(cells.values), dtype=np.int32), cells.owners, cells.values >> 1
        keys = (cells.owners // self.shape.observed).astype(np.int64) * count + (cells.values >> 1)
        keys, rows = np.unique(keys, return_inverse=True)
        return cells, rows, *np.divmod(keys, count)

    @property
    def _size(self) -> int:
        return len(self._cells[2]) * self.shape.observed

    def _cases(self) -> Cases:
        """One for each distinct row."""
        cells, rows, parts, examples = self._cells
        if self._size <= MAX_CELLS:
            first, kinds = _distinct_rows(_distinct_rows(self.starts)[1][parts, None], self.rows().evidence)
        else:
            first = kinds = np.arange(len(parts))
        atoms = Ragged.grouped(rows, self.atoms[:, : self.shape.observed].ravel()[cells.owners], len(parts))
        return Cases(atoms.take(first), examples[first], _totals(kinds, self.data.counts[examples]))


def case_by_case(data: Observed, cases: Cases, weights: Weights) -> list[Rows]:
    if (copies := unrolled(data, cases, weights, MAX_RULES)) is None:
        raise LimitError(f"taken one by one, the observations need more than {MAX_RULES:,} ground rules")
    return [parts.rows() for parts in cut(copies, weights)]


def cut(data: Observed, weights: Weights) -> list[Parts]:
    """The program's independent parts, by shape. Every rule must bear on some observed atom."""
    found = _cut(data, weights)
    # The order as written is a help in compiling, so it is given up only for fewer shapes.
    return min(found, _cut(sorted_by_form(data), weights), key=len) if len(found) > FEW_SHAPES else found


def _cut(data: Observed, weights: Weights) -> list[Parts]:
    table, span = data.program.table, data.program.atom_count + 1
    observed = np.flatnonzero(data.cells.lengths)
    labels = _connected(data)
    leaders, of_observed = np.unique(labels[observed], return_inverse=True)
    of_rules = np.searchsorted(leaders, labels[span : span + len(table)])
    order, count = np.argsort(of_rules, kind="stable"), len(leaders)
    is_input = table.bodies.with_values(data.is_input).take(order).values
    table, of_rules = table.take(order), of_rules[order]
    heads, bodies, goals = table.heads, table.bodies, np.abs(table.bodies.values)

    # An atom's role leads its number, so that each part has its observed atoms first and its inputs last.
    roles = np.where(data.cells.lengths > 0, OBSERVED, HIDDEN)
    is_head, is_chosen = heads.values != NO_HEAD, table.choices != NO_CHOICE
    atoms, (_, head_places, goal_places) = _numbered(
        count,
        (of_observed, observed),
        (of_rules[heads.owners[is_head]], (roles[heads.values] * span + heads.values)[is_head]),
        (of_rules[bodies.owners], np.where(is_input, INPUT, roles[goals]) * span + goals),
    )
    choices, (choice_places,) = _numbered(count, (of_rules[is_chosen], table.choices[is_chosen]))
    heads.values[is_head], table.choices[is_chosen] = head_places + 1, choice_places
    starts, ends = (
        choices.with_values(data.starts[choices.values]),
        offsets_of(np.bincount(of_rules, None, count)),
    )
    columns = [
        Ragged(ends, heads.lengths),
        Ragged(heads.offsets[ends], heads.values),
        Ragged(ends, bodies.lengths),
        Ragged(bodies.offsets[ends], (goal_places + 1) * np.sign(bodies.values)),
        Ragged(ends, table.choices),
        starts.with_values(weights.is_learned(starts.values)),
    ]
    sizes = (atoms.count(atoms.values // span == role).tolist() for role in (OBSERVED, HIDDEN, INPUT))
    alike: dict[tuple[Any, ...], list[int]] = {}
    for part, shape in enumerate(zip(*sizes, zip(*map(_as_bytes, columns), strict=True), strict=True)):
        alike.setdefault(shape, []).append(part)
    return [
        Parts(data, Shape(*shape), _matrix(atoms, parts) % span, _matrix(starts, parts))
        for shape, parts in alike.items()
    ]


def _connected(data: Observed) -> Ints:
    """A label for each atom, then each rule, then each choice. It is the same within a part."""
    table, span = data.program.table, data.program.atom_count + 1
    heads, goals = table.heads.keep(table.heads.values != NO_HEAD), table.bodies.keep(~data.is_input)
    choosing, first_choice = np.flatnonzero(table.choices != NO_CHOICE), span + len(table)
    rules = np.concatenate([heads.owners, goals.owners, choosing]) + span
    others = np.concatenate([heads.values, np.abs(goals.values), table.choices[choosing] + first_choice])
    return components(first_choice + len(data.starts), rules, others)


def _numbered(count: int, *mentions: tuple[Ints, Ints]) -> tuple[Ragged, list[Ints]]:
    """From lists of parts and items: each part's distinct items, and each mention's place among them."""
    parts, items = map(np.concatenate, zip(*mentions, strict=True))
    span = int(items.max(initial=0)) + 1
    keys, places = np.unique(parts.astype(np.int64) * span + items, return_inverse=True)
    found = Ragged(np.searchsorted(keys, np.arange(count + 1) * span), keys % span)
    return found, np.split(
        places - found.offsets[parts], np.cumsum([len(own) for own, _ in mentions[:-1]], dtype=int)
    )


def _as_bytes(rows: Ragged) -> list[bytes]:
    values = rows.values.astype(np.int32)
    whole = values.tobytes()
    return [whole[start:end] for start, end in pairwise((rows.offsets * values.itemsize).tolist())]


def _matrix(rows: Ragged, which: Sequence[int]) -> Ints:
    return rows.take(np.array(which)).values.reshape(len(which), int(rows.lengths[which[0]]))


def merged(pieces: Iterable[Rows]) -> Iterator[Rows]:
    """One for each shape, in which no two uses and no two rows are equal."""
    by_shape: dict[Shape, list[Rows]] = {}
    for piece in pieces:
        by_shape.setdefault(piece.shape, []).append(piece)
    for shape, own in by_shape.items():
        firsts = offsets_of(np.array([len(piece.starts) for piece in own]))
        shifted = (
            piece._replace(uses=piece.uses + first)[1:] for piece, first in zip(own, firsts, strict=False)
        )
        starts, uses, evidence, counts, origins = map(np.concatenate, zip(*shifted, strict=True))
        kept, same_use = _distinct_rows(starts)
        uses = same_use[uses]
        first, kinds = _distinct_rows(uses[:, None], evidence)
        yield Rows(shape, starts[kept], uses[first], evidence[first], _totals(kinds, counts), origins[first])


def packed(shapes: Sequence[Rows]) -> list[Rows]:
    """With the rows of rare shapes side by side, since each model has a price however small it is.

    Only rows of one example, and of one count, can share a likelihood.
    """
    is_rare = [len(rows.uses) * rows.shape.size <= RARE for rows in shapes]
    packs: dict[tuple[float, int], list[tuple[Rows, int]]] = {}
    for rows in compress(shapes, is_rare):
        for row, key in enumerate(zip(rows.counts.tolist(), rows.origins.tolist(), strict=True)):
            packs.setdefault(key, []).append((rows, row))
    if sum(is_rare) < WORTH_PACKING * len(packs):
        return list(shapes)
    common = [rows for rows, rare in zip(shapes, is_rare, strict=True) if not rare]
    return common + [_side_by_side(members, *key) for key, members in packs.items()]


def _side_by_side(members: Sequence[tuple[Rows, int]], count: float, origin: int) -> Rows:
    """One row, of a shape that has a copy of each member's."""
    sizes = np.array([rows.shape[:3] for rows, _ in members])
    roles = np.repeat(np.tile([OBSERVED, HIDDEN, INPUT], len(members)), sizes.ravel())
    order = np.argsort(roles, kind="stable")
    numbers, first_atoms = np.argsort(order) + 1, offsets_of(sizes.sum(axis=1))

    def joined(column: int) -> Ragged:
        own = [rows.shape.columns[column] for rows, _ in members]
        return Ragged(offsets_of(np.array(list(map(len, own)))) // 4, np.frombuffer(b"".join(own), np.int32))

    def renumbered(literals: Ragged) -> Ints:
        found: Ints = numbers[first_atoms[literals.owners] + np.abs(literals.values) - 1] * np.sign(
            literals.values
        )
        return found

    head_counts, heads, goal_counts, goals, choices, learned = map(joined, range(6))
    chosen = np.where(
        choices.values == NO_CHOICE, NO_CHOICE, choices.values + learned.offsets[choices.owners]
    )
    columns = (
        head_counts.values,
        renumbered(heads),
        goal_counts.values,
        renumbered(goals),
        chosen,
        learned.values,
    )
    observed, hidden, inputs = sizes.sum(axis=0).tolist()
    shape = Shape(observed, hidden, inputs, tuple(column.astype(np.int32).tobytes() for column in columns))
    starts = np.concatenate([rows.starts[rows.uses[row]] for rows, row in members])
    evidence = np.concatenate([rows.evidence[row] for rows, row in members])
    evidence = evidence[np.argsort(roles[roles != HIDDEN], kind="stable")]
    return Rows(shape, starts[None], np.zeros(1, int), evidence[None], np.array([count]), np.array([origin]))


def _distinct_rows(*matrices: NDArray[Any]) -> tuple[Ints, Ints]:
    """Of the matrices side by side: the first of each set of equal rows, and the set of every row."""
    keys, count = np.zeros(len(matrices[0]), np.int64), 1
    for matrix in matrices:
        least, most = matrix.min(axis=0), matrix.max(axis=0)
        for column in np.flatnonzero(least < most).tolist():  # each is one more digit of the keys
            base = int(most[column]) - int(least[column]) + 1
            if count * base > MAX_KEY:
                keys, count = np.unique(keys, return_inverse=True)[1], len(keys)
            keys, count = keys * base + (matrix[:, column] - least[column]), count * base
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return first, kinds


def _totals(kinds: Ints, counts: Floats) -> Floats:
    return np.asarray(np.bincount(kinds, counts), float)
