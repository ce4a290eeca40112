"""The result of conditioning a network: an answer for each variable."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Generic, TypeVar

from bn.assignment import BasicAssignment
from bn.bounds import Bounds
from bn.conditioning import Rule
from bn.display import Sheet, Tabular, number_text
from bn.errors import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Answer_co = TypeVar("Answer_co", bound=BasicAssignment | Bounds, covariant=True)


class Posterior(Tabular, Mapping[str, Answer_co], Generic[Answer_co]):
    """Maps each variable to its `BasicAssignment`, or to its `Bounds` under the Fagin-Halpern rule."""

    def __init__(
        self, rule: Rule, given: Mapping[str, tuple[str, ...]], answers: Mapping[str, Answer_co]
    ) -> None:
        self.rule, self.given, self._answers = rule, given, answers

    def __getitem__(self, name: str) -> Answer_co:
        return self._answers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    def plot(self) -> "Figure":
        """A matplotlib figure with each value's interval from Bel to Pl."""
        from bn.plot import interval_plot

        observed = listing((f"{name}={','.join(values)}" for name, values in self.given.items()), most=4)
        title = f"Given {observed} (rule: {self.rule})" if observed else "Nothing observed"
        return interval_plot({name: answer.intervals() for name, answer in self.items()}, title)

    def _sheet(self, *, pignistic: bool = False) -> Sheet:
        rows: list[list[str]] = []
        columns: tuple[str, ...] = ()
        for name, answer in self.items():
            sheet = answer._sheet()
            columns, extra = tuple(sheet.header[1:]), []
            if pignistic and isinstance(answer, BasicAssignment):
                columns, extra = (
                    (*columns, "pignistic"),
                    [number_text(p) for p in answer.pignistic().values()],
                )
            for position, row in enumerate(sheet.rows):
                cells = ["" if position else name, *row, *extra[position : position + 1]]
                rows.append(cells + [""] * (2 + len(columns) - len(cells)))
        return Sheet(("variable", "set", *columns), rows)

    def text(self, *, pignistic: bool = False) -> str:
        """The table that `print` shows, with a column of pignistic probabilities on request."""
        return self._sheet(pignistic=pignistic).text()

    def __repr__(self) -> str:
        return f"<Posterior of {listing(self)} by the rule {self.rule}>"
