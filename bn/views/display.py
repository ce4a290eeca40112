"""Tables for people: text for a terminal, HTML for a notebook. Names are never read as markup."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from html import escape

from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.focal import FocalSets
from bn.sets.frame import Frame
from bn.sets.masses import Mass
from bn.sets.subset import Configuration, Subset
from compile.digits import fraction_text

# A notebook keeps everything that it displays, and a browser stalls on a long table.
MAX_HTML_ROWS = 200


def number_text(mass: Mass) -> str:
    return fraction_text(mass) if isinstance(mass, Fraction) else f"{mass:.6g}"


def interval_text(lower: Mass, upper: Mass) -> str:
    return f"[{number_text(lower)}, {number_text(upper)}]"


def set_text(frame: Frame, bitset: Bitset, most: int = 24) -> str:
    indices = bitsets.members(bitset)
    pattern = "{}" if len(frame.names) == 1 else "({})"
    shown = [pattern.format(", ".join(frame.configuration(index))) for index in indices[:most]]
    rest = f" and {len(indices) - most:,} more" if len(indices) > most else ""
    return f"{{{', '.join(shown)}{rest}}}"


def subset_text(subset: Subset) -> str:
    return set_text(subset._frame, subset._bitset)


@dataclass(frozen=True)
class Sheet:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        columns = []
        for cells in zip(self.header, *self.rows, strict=True):
            widths = list(map(_width, cells))
            room = max(widths) + 2
            columns.append([cell + " " * (room - width) for cell, width in zip(cells, widths, strict=True)])
        return "\n".join("".join(line).rstrip() for line in zip(*columns, strict=True))

    def html(self) -> str:
        body = "".join(_html_row("td", row) for row in self.rows[:MAX_HTML_ROWS])
        rest = len(self.rows) - MAX_HTML_ROWS
        note = f"<p>and {rest:,} more rows</p>" if rest > 0 else ""
        # These classes keep Jupyter from reading a name between dollar signs as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead>{_html_row("th", self.header)}</thead>'
            f"<tbody>{body}</tbody></table>{note}"
        )


def _width(text: str) -> int:
    """In a terminal, where some characters take two columns and some none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _html_row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(_html_cell(tag, cell) for cell in cells)}</tr>"


def _html_cell(tag: str, cell: str) -> str:
    return f'<{tag} style="text-align: left">{escape(cell)}</{tag}>'


class Tabular(ABC):
    """Something that prints as its table, and displays as one in a notebook."""

    @abstractmethod
    def _sheet(self) -> Sheet: ...

    def __str__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str:
        return self._sheet().html()


def interval_sheet(frame: Frame, intervals: Mapping[Configuration, tuple[Mass, Mass]]) -> Sheet:
    """Each single configuration, whose mass is its belief."""
    rows = [
        (set_text(frame, (index, 1)), number_text(lower), interval_text(lower, upper))
        for index, (lower, upper) in enumerate(intervals.values())
    ]
    return Sheet((", ".join(frame.names), "mass", "[Bel, Pl]"), rows)


def mass_sheet(table: FocalSets, intervals: Mapping[Configuration, tuple[Mass, Mass]] | None) -> Sheet:
    """The focal sets with their masses. A single variable's values come first, with their `intervals`."""
    focal_sets = [pair for pair in table.in_order() if intervals is None or bitsets.size(pair[0]) != 1]
    rows = [(set_text(table.frame, focal), number_text(mass)) for focal, mass in focal_sets]
    if intervals is None:
        return Sheet((", ".join(table.frame.names), "mass"), rows)
    values = interval_sheet(table.frame, intervals)
    return Sheet(values.header, [*values.rows, *((*row, "") for row in rows)])
