"""Places in the user's text. They travel with clauses, so that a late error still points at a line."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

EXCERPT_WIDTH = 100


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    text: str = field(repr=False)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


class Location(NamedTuple):
    """A span of a source, as offsets. Lines and columns count from 1."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def at(self, word: str) -> "Location":
        """The first occurrence of a name or an operator in this span, or else the whole span."""
        pattern = rf"(?<!\w){re.escape(word)}(?!\w)" if word[:1].isalnum() else re.escape(word)
        match = re.compile(pattern).search(self.source.text, self.start, self.end)
        return Location(self.source, match.start(), self.end) if match else self

    def excerpt(self) -> str:
        """The source line, shortened if it is long, above a caret."""
        offset = self.column - 1
        skipped = max(0, offset - EXCERPT_WIDTH * 3 // 4)
        first = self.start - offset + skipped
        line = self.source.text[first : first + EXCERPT_WIDTH].partition("\n")[0]
        shown = "".join(character if character.isprintable() else " " for character in line)
        return f"  {shown.rstrip()}\n  {' ' * (offset - skipped)}^"

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


@dataclass(frozen=True, eq=False, repr=False)
class Spans(Sequence[Location]):
    """Many locations in one source, kept as two columns of offsets."""

    source: Source
    starts: Sequence[int]
    ends: Sequence[int]

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Location]:
        return map(Location, repeat(self.source), self.starts, self.ends)

    def __getitem__(self, index: Any) -> Any:
        kind = Spans if type(index) is slice else Location
        return kind(self.source, self.starts[index], self.ends[index])


def describe(kind: str, message: str, location: Location | None) -> str:
    """A diagnostic in the form that compilers use and editors understand."""
    if location is None:
        return f"{kind}: {message}"
    cause, *advice = message.split("\n")
    excerpt = location.excerpt()  # rows that come from Python have no text to show
    return "\n".join(
        [f"{location}: {kind}: {cause}", *([excerpt] if excerpt.split() != ["^"] else []), *advice]
    )
