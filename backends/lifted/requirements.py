"""What has to happen for an atom of the tractable fragment to be true."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

ROW, COLUMN = 0, 1


class Line(NamedTuple):
    """A row or a column of a binary relation, which is a square matrix of independent cells."""

    relation: str
    axis: int
    constant: Hashable


class Node(NamedTuple):
    """An event that happens when its own coin lands heads and all its parts happen."""

    chance: Fraction  # never 0
    parts: tuple[int, ...] = ()  # earlier nodes
    needs: Line | None = None  # this line must hold a true cell as well
    fills: tuple[Line, ...] = ()  # the coin is the cell at which these two lines cross


class Requirements(NamedTuple):
    nodes: Sequence[Node]
    densities: Mapping[str, Fraction]  # of each relation: the probability of a cell, which is never 0
    domain: int  # the number of rows, and of columns
