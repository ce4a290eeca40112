"""The examples' observations, sorted by the part of the program that they are about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from backends.model import UNOBSERVED
from compile.program.ragged import Ints, Ragged
from plp.tasks.learning.parts import Cutter, Part

if TYPE_CHECKING:
    from backends.model import Evidence

DENSE = 0.25  # if the examples observe less of a part than this, they may be cheaper taken apart
LARGE_CYCLE = 10  # atoms, from which a cycle is worth breaking where each example has false ones
FEW_SHAPES = 200  # more take longer to compile than the whole part takes to run
MAX_CELLS = 200_000_000  # in the matrix of a whole part
MAX_KEY = 2**62


# The atoms that an example observes, and those of them that are false and on a cycle without negation.
Pattern: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]


class Piece(NamedTuple):
    """What some examples say about a part. The columns are its observed atoms, and then its inputs."""

    part: Part
    examples: Ints
    evidence: Evidence


class Observations:
    """Row `a` of `by_atom` has, in order, twice each example that observes atom `a`, plus 1 for true."""

    def __init__(self, by_atom: Ragged, atoms: Sequence[int], count: int, cutter: Cutter) -> None:
        self._by_atom, self._atoms, self._cutter = by_atom, atoms, cutter
        self._always = set(np.flatnonzero(by_atom.lengths == count).tolist())

    def pieces(self, apart: bool = False) -> Iterator[Piece]:
        """A part runs as one batch, unless each example needs only a little of it, in one of a few shapes.

        With `apart`, every example gets only what it needs, however many shapes that makes.
        """
        for part in self._cutter.parts(self._atoms, self._always):
            cells = self._cells(part)
            examples, rows = np.unique(cells.values >> 1, return_inverse=True)
            size = len(examples) * len(cells)
            has_large_cycle = any(self._cutter.positive.get(atom, 0) >= LARGE_CYCLE for atom in part.observed)
            if len(cells.values) < DENSE * size or has_large_cycle or apart:
                limit = FEW_SHAPES if size <= MAX_CELLS and not apart else None
                if (pieces := self._by_pattern(part, limit)) is not None:
                    yield from pieces
                    continue
            evidence = np.full((len(examples), len(cells) + len(part.inputs)), UNOBSERVED, np.int8)
            evidence[rows, cells.owners] = cells.values & 1
            for column, atom in enumerate(part.inputs, len(cells)):
                evidence[:, column] = self._by_atom[atom][examples] & 1
            yield Piece(part, examples, evidence)

    def _by_pattern(self, part: Part, max_shapes: int | None) -> list[Piece] | None:
        """A whole part, cut anew for each set of atoms that an example observes. None past `max_shapes`."""
        pieces, shapes = [], set()
        for (pattern, false), (examples, values) in self._patterns(part).items():
            columns = dict(zip(pattern, np.array(values, np.int8).T, strict=True))
            rows = np.array(examples)
            columns |= {atom: (self._by_atom[atom][rows] & 1).astype(np.int8) for atom in part.inputs}
            for small in self._cutter.broken_at(false).parts(pattern, columns):
                evidence = np.array([columns[atom] for atom in (*small.observed, *small.inputs)]).T
                pieces.append(Piece(small, rows, evidence))
                shapes.add(small.shape)
            if max_shapes is not None and len(shapes) > max_shapes:
                return None
        return pieces

    def _cells(self, part: Part) -> Ragged:
        return self._by_atom.take(np.array(part.observed))

    def _patterns(self, part: Part) -> dict[Pattern, tuple[list[int], list[tuple[int, ...]]]]:
        """The examples that have each pattern on the part's atoms, and their values."""
        cells = self._cells(part)
        examples, rows = np.unique(cells.values >> 1, return_inverse=True)
        atoms = Ragged.grouped(rows, np.array(part.observed)[cells.owners], len(examples))
        values = Ragged.grouped(rows, cells.values & 1, len(examples))
        patterns: dict[Pattern, tuple[list[int], list[tuple[int, ...]]]] = {}
        positive = self._cutter.positive
        for example, pattern, row in zip(examples.tolist(), atoms.tuples(), values.tuples(), strict=True):
            false = [atom for atom, value in zip(pattern, row, strict=True) if not value and atom in positive]
            members, matrix = patterns.setdefault((pattern, tuple(false)), ([], []))
            members.append(example)
            matrix.append(row)
        return patterns


def distinct_rows(uses: Ints, evidence: Evidence) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and for every row, the number of its set."""
    if (int(uses.max()) + 1) * 3 ** evidence.shape[1] < MAX_KEY:  # integers sort many times faster than bytes
        keys = uses.astype(np.int64)
        for column in evidence.T:
            keys = 3 * keys + column
    else:
        joined = np.hstack([uses.astype(np.int64)[:, None].view(np.int8), evidence])
        keys = np.ascontiguousarray(joined).view(f"V{joined.shape[1]}").ravel()
    _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
    return first, rows
