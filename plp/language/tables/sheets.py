"""Columns under headings, as they come from a file or from Python, before they mean anything."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from compile.errors import InputError
from compile.source import Location, Spans

PROBABILITY_HEADINGS = ("probability", "prob")


class Sheet(NamedTuple):
    """From a file, every cell is text without the spaces round it. From Python, a missing one is None."""

    headings: Sequence[str]  # "" for a column that has none
    columns: Sequence[Sequence[Any]]
    header: Location
    locations: Spans  # of the rows
    delimiter: str | None = None  # None if it is not from a file
    has_headings: bool = True  # otherwise they are the columns' positions, from 0

    def find(self, *headings: str) -> list[int]:
        """The positions of the columns that have one of these headings, in any case and spacing."""
        wanted = set(map(folded, headings))
        return [position for position, heading in enumerate(self.headings) if folded(heading) in wanted]

    def position(self, heading: str | int) -> int:
        """The one column with this heading. An integer is a position, as in a Python list."""
        count = len(self.headings)
        found = (
            self.find(heading)
            if isinstance(heading, str)
            else [heading % count] * (-count <= heading < count)
        )
        if len(found) > 1:
            found = [position for position in found if self.headings[position] == heading] or found
        if len(found) > 1:
            raise InputError(f"more than one column is headed {heading!r}: rename one", self.header)
        if not found:
            listed = ", ".join(map(repr, filter(None, self.headings)))
            raise InputError(f"there is no column {heading!r} among {listed}", self.header)
        return found[0]


def folded(heading: str) -> str:
    return " ".join(heading.casefold().split())
