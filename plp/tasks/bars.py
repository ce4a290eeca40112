"""Answers as an HTML table with a bar for each, which is how a notebook shows them."""

from collections.abc import Collection
from fractions import Fraction
from html import escape
from itertools import islice
from typing import Protocol

from plp.tasks.precision import Reported

MAX_ROWS = 200
_COLOUR = "#3b7dd8"


class Shown(Protocol):
    """What the table reads of an answer."""

    @property
    def query(self) -> str: ...

    def numbers(self) -> dict[str, Reported]: ...


def as_html(answers: Collection[Shown]) -> str:
    """The solid part of a bar is what is sure. The pale part is undefined, or lies between the bounds."""
    shown = list(islice(answers, MAX_ROWS))
    columns = list(dict.fromkeys(name for answer in shown for name in answer.numbers()))
    lines = [_row("th", ["query", *columns, ""])]
    for answer in shown:
        numbers = answer.numbers()
        absent = "0" if "probability" in numbers else ""
        cells = [_text(numbers[name]) if name in numbers else absent for name in columns]
        lines.append(_row("td", [f"<code>{escape(answer.query)}</code>", *cells, _bar(numbers)]))
    if len(answers) > MAX_ROWS:
        lines.append(_row("td", [f"and {len(answers) - MAX_ROWS:,} more"]))
    # The classes keep MathJax from reading dollar signs in a query as a formula.
    return "\n".join(['<table class="tex2jax_ignore mathjax_ignore">', *lines, "</table>"])


def _row(tag: str, cells: list[str]) -> str:
    return "".join(["<tr>", *(f'<{tag} style="text-align:left">{cell}</{tag}>' for cell in cells), "</tr>"])


def _text(number: Reported) -> str:
    return str(number) if isinstance(number, Fraction) else f"{number:.6g}"


def _bar(numbers: dict[str, Reported]) -> str:
    sure = float(numbers.get("probability", numbers.get("lower", 0)))
    doubtful = float(numbers.get("undefined") or float(numbers.get("upper", sure)) - sure)
    parts = [
        f'<div style="width:{share:.2%};background:{_COLOUR};opacity:{opacity}"></div>'
        for share, opacity in ((sure, 1), (doubtful, 0.35))
        if share
    ]
    return f'<div style="display:flex;width:10em;height:0.9em;background:#8882">{"".join(parts)}</div>'
