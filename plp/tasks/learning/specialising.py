"""A shape without its inputs: for each of their combinations, only the rules that can then apply.

A table of a Bayesian network whose parents are observed shrinks to one row, whichever row it is. Left
whole, it would have to be compiled for combinations that never occur, such as two values of one parent.
"""

from __future__ import annotations

from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Mask, Ragged
from plp.tasks.learning.parts import Cutter, Part, Shape
from plp.tasks.learning.pieces import FEW_SHAPES, Piece, distinct_rows

if TYPE_CHECKING:
    from backends.model import Evidence

MAX_TESTS = 50_000_000  # combinations times rules, which are tested in arrays
MAX_KEPT = 300_000  # rules in all, which are handled one by one
OVERHEAD = 30  # of a combination, in rules


def specialised(shape: Shape, pieces: list[Piece]) -> list[Piece]:
    """The pieces of one shape in smaller shapes, or as they are if there would be too many."""
    if shape.inputs < 2:
        return pieces
    inputs = np.concatenate([piece.evidence[:, shape.observed :] for piece in pieces])
    first, combination = distinct_rows(np.zeros(len(inputs), np.int64), inputs)
    if len(first) * len(shape.rules) > MAX_TESTS:
        return pieces
    applies = _applies(shape, inputs[first])
    if applies.sum() + OVERHEAD * len(first) > MAX_KEPT:
        return pieces
    parts = [_parts(shape, row) for row in applies]
    if len({part.shape for options in parts for part in options}) > FEW_SHAPES:
        return pieces
    found, start = [], 0
    for piece in pieces:
        own, groups = np.unique(combination[start : start + len(piece.examples)], return_inverse=True)
        start += len(piece.examples)
        rows = Ragged.grouped(groups, np.arange(len(groups)), len(own))
        for group, number in enumerate(own.tolist()):
            found += [_narrowed(piece, part, rows[group]) for part in parts[number]]
    return found


def _applies(shape: Shape, inputs: Evidence) -> Mask:
    """For each combination of the inputs and each rule, whether they leave its body a chance."""
    applies, own = np.ones((len(shape.rules), len(inputs)), bool), shape.observed + shape.hidden
    for row, rule in zip(applies, shape.rules, strict=True):
        for literal in rule.body:
            if abs(literal) > own:
                row &= inputs[:, abs(literal) - own - 1] == (literal > 0)
    return applies.T


def _parts(shape: Shape, applies: Mask) -> list[Part]:
    own = shape.observed + shape.hidden
    rules = [
        rule._replace(body=tuple(literal for literal in rule.body if abs(literal) <= own))
        for rule in compress(shape.rules, applies.tolist())
    ]
    cutter = Cutter(
        GroundProgram(own, {}, rules, ()), set(compress(range(len(shape.learned)), shape.learned))
    )
    return list(cutter.parts(range(1, shape.observed + 1), ()))


def _narrowed(piece: Piece, part: Part, rows: Ints) -> Piece:
    """What these rows of a piece say about a part of its own shape."""
    columns = [atom - 1 for atom in part.observed]
    observed = [piece.part.observed[column] for column in columns]
    choices = [piece.part.choices[choice] for choice in part.choices]
    return Piece(
        Part(part.shape, observed, [], choices), piece.examples[rows], piece.evidence[rows][:, columns]
    )
