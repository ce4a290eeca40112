"""Tables for people: text for a terminal, HTML for a notebook. Names are never read as markup."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from html import escape
from io import StringIO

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
        from rich.console import Console
        from rich.table import Column, Table
        from rich.text import Text

        table = Table(*(Column(Text(title)) for title in self.header), box=None, pad_edge=False)
        # One cell of many lines for each column: rich is several times slower with a cell for each row.
        table.add_row(*(Text("\n".join(column)) for column in zip(*self.rows, strict=True)))
        output = StringIO()
        Console(file=output, width=10**9, color_system=None, force_jupyter=False).print(table)
        return "\n".join(line.rstrip() for line in output.getvalue().splitlines())

    def html(self) -> str:
        body = "".join(_html_row("td", row) for row in self.rows[:MAX_HTML_ROWS])
        rest = len(self.rows) - MAX_HTML_ROWS
        note = f"<p>and {rest:,} more rows</p>" if rest > 0 else ""
        # These classes keep Jupyter from reading a name between dollar signs as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead>{_html_row("th", self.header)}</thead>'
            f"<tbody>{body}</tbody></table>{note}"
        )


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


def mass_sheet(table: FocalSets, intervals: Mapping[Configuration, tuple[Mass, Mass]] | None) -> Sheet:
    """The focal sets with their masses. A single variable's values come first, with their `intervals`."""
    title, focal_sets = ", ".join(table.frame.names), table.in_order()
    rows = [(set_text(table.frame, focal), number_text(mass)) for focal, mass in focal_sets]
    if intervals is None:
        return Sheet((title, "mass"), rows)
    values = [(f"{{{v}}}", number_text(low), interval_text(low, up)) for v, (low, up) in intervals.items()]
    others = [
        (*row, "") for row, (focal, _) in zip(rows, focal_sets, strict=True) if bitsets.size(focal) != 1
    ]
    return Sheet((title, "mass", "[Bel, Pl]"), [*values, *others])
