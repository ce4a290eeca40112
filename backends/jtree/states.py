"""What a table must know about the atoms of a positive cycle.

Such an atom is true only if something outside the cycle supports it, which is not a local condition.
So a table has one joint *state* for all its atoms of a cycle. `levels` and `closures` are two ways to
define the states. In both, the atom that is eliminated first comes last.
"""

from enum import IntEnum
from typing import NamedTuple, Protocol

from compile.program.ragged import Ints, Mask


class Kind(IntEnum):
    """The simpler a cycle's rules are, the fewer states its tables need."""

    SYMMETRIC = 0  # linear, and each atom derives another exactly as that one derives it
    LINEAR = 1  # each rule reads at most one atom of the cycle
    GENERAL = 2


class Join(NamedTuple):
    """The product of two tables, as it concerns one cycle."""

    kind: Kind
    atoms: int
    left: tuple[int, ...]  # the places of each table's atoms among those of the product
    right: tuple[int, ...]
    sums: bool  # the last atom is summed out


class Terms(NamedTuple):
    """Each term multiplies a state of the left table by one of the right, and adds to one of the result."""

    states: tuple[Ints | None, Ints | None, Ints | None]  # None where the nth term has the nth state
    coefficients: Ints | None


class States(Protocol):
    def count(self, atoms: int) -> int: ...

    def term_count(self, join: Join) -> int:
        """At least as many as `terms` gives, found without making them."""
        ...

    def terms(self, join: Join) -> Terms: ...

    def rule(self, places: tuple[int, ...], is_mirrored: bool) -> tuple[Mask, Mask]:
        """The states that a rule allows if its choice and its other conditions hold, and if they do not.

        The places are those of its head and its body's atoms. A mirrored rule also holds in reverse.
        """
        ...

    def truth(self, value: bool) -> Mask:
        """The states of one atom that say only that it has this value."""
        ...
