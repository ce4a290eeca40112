"""The rules of conditioning, side by side."""

from collections.abc import Callable, Iterator, Mapping

from bn.errors import BeliefError
from bn.inference.conditioning import RULES, Rule
from bn.models.posterior import Posterior
from bn.views.display import Sheet, Tabular, interval_text


class RuleComparison(Tabular, Mapping[Rule, Posterior]):
    """Maps each rule of conditioning to its `Posterior`. `refusals` says why the others give none."""

    def __init__(self, condition: Callable[[Rule], Posterior]) -> None:
        self._posteriors: dict[Rule, Posterior] = {}
        errors: dict[Rule, BeliefError] = {}
        for rule in RULES:
            try:
                self._posteriors[rule] = condition(rule)
            except BeliefError as error:
                errors[rule] = error
        if not self._posteriors:
            raise errors["dempster"]  # it asks the least of the evidence
        self.refusals = {rule: error.message for rule, error in errors.items()}

    def __getitem__(self, rule: Rule) -> Posterior:
        return self._posteriors[rule]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._posteriors)

    def __len__(self) -> int:
        return len(self._posteriors)

    def _sheet(self) -> Sheet:
        rows = []
        for name in next(iter(self.values())):
            columns = {rule: posterior[name].intervals() for rule, posterior in self.items()}
            for position, value in enumerate(next(iter(columns.values()))):
                cells = (
                    interval_text(*columns[rule][value]) if rule in self else "refused" for rule in RULES
                )
                rows.append(("" if position else name, str(value), *cells))
        return Sheet(("variable", "value", *RULES), rows)

    def __repr__(self) -> str:
        return f"<RuleComparison of {', '.join(self)}>"
