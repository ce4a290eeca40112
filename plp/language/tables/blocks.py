"""Many simple clauses at once, cut into columns of text. Nothing here checks what the parts hold."""

import re
from collections.abc import Sequence
from itertools import accumulate, compress, count, repeat, takewhile
from operator import add, eq, itemgetter, sub
from typing import NamedTuple

# For `split`, which is twice as quick as `findall`: clauses whose heads hold only names and numbers.
_RUN = re.compile(
    r"(?<!\S)((?:([0-9][0-9.eE+-]*+) ?:: ?(?!query\b|evidence\b))?"
    r"(\w++)\(((?>(?:[\w, .-]++|\([\w, ]++\))+))\)(?: ?:- ?([^.\n]++))?\.)(?=\s)",
    re.ASCII,
)


class Block(NamedTuple):
    """Clauses that follow each other, as a column of texts for each of their parts, and their offsets."""

    labels: Sequence[str]  # None where there is none, and likewise for the bodies
    names: Sequence[str]
    arguments: Sequence[str]
    bodies: Sequence[str]
    starts: Sequence[int]
    ends: Sequence[int]

    def where(self, mask: Sequence[object]) -> "Block":
        rows = list(compress(count(), mask))
        if len(rows) < 2:  # `itemgetter` would give no tuple
            return Block._make([column[row] for row in rows] for column in self)
        return Block._make(map(itemgetter(*rows), self))

    def named(self, name: str) -> "Block":
        return self.where(list(map(eq, self.names, repeat(name))))


def block_at(text: str, start: int, size: int) -> Block | None:
    """The simple clauses in so many characters from an offset, up to the first that is not one."""
    parts, width = _RUN.split(text[start : start + size]), _RUN.groups + 1
    gaps = parts[:-1:width]
    if "".join(gaps).strip():
        gaps = list(takewhile(lambda gap: not gap.strip(), gaps))
    clauses, labels, names, arguments, bodies = (
        parts[n : len(gaps) * width : width] for n in range(1, width)
    )
    lengths = list(map(len, clauses))
    ends = list(accumulate(map(add, map(len, gaps), lengths), initial=start))[1:]
    return Block(labels, names, arguments, bodies, list(map(sub, ends, lengths)), ends) if ends else None
