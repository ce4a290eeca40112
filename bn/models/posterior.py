"""The result of conditioning a network: an answer for each variable."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import TYPE_CHECKING

from bn.errors import BeliefError, listing
from bn.inference.bounds import Bounds
from bn.inference.conditioning import Rule
from bn.models.assignment import BasicAssignment
from bn.views.display import Sheet, Tabular, number_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Answer = BasicAssignment | Bounds


class Posterior(Tabular, Mapping[str, Answer]):
    """Maps each variable to its `BasicAssignment`, or to its `Bounds` under the Fagin-Halpern rule."""

    def __init__(
        self, rule: Rule, given: Mapping[str, tuple[str, ...]], answers: Mapping[str, Answer]
    ) -> None:
        self.rule, self.given, self._answers = rule, given, answers

    def __getitem__(self, name: str) -> Answer:
        return self._answers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    def plot(self) -> "Figure":
        """A matplotlib figure with each value's interval from Bel to Pl."""
        from bn.views.plot import interval_plot

        observed = listing((f"{name}={','.join(values)}" for name, values in self.given.items()), most=4)
        title = f"Given {observed} (rule: {self.rule})" if observed else "Nothing observed"
        return interval_plot({name: answer.intervals() for name, answer in self.items()}, title)

    def text(self, *, pignistic: bool = False) -> str:
        """The table that `print` shows, with a column of pignistic probabilities on request."""
        return self._sheet(pignistic=pignistic).text()

    def _sheet(self, *, pignistic: bool = False) -> Sheet:
        sheets = {name: _with_pignistic(a) if pignistic else a._sheet() for name, a in self.items()}
        columns = next(iter(sheets.values())).header[1:]
        rows = [("" if at else name, *row) for name in sheets for at, row in enumerate(sheets[name].rows)]
        return Sheet(("variable", "set", *columns), rows)

    def __repr__(self) -> str:
        return f"<Posterior of {listing(self)} by the rule {self.rule}>"


def _with_pignistic(answer: Answer) -> Sheet:
    if isinstance(answer, Bounds):
        raise BeliefError("pignistic probabilities need masses, and the fagin-halpern rule gives only bounds")
    sheet, column = answer._sheet(), map(number_text, answer.pignistic().values())
    rows = [(*row, cell) for row, cell in zip_longest(sheet.rows, column, fillvalue="")]
    return Sheet((*sheet.header, "pignistic"), rows)
