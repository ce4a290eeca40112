"""Conditioning a network or a decomposable model, and the results, alone or side by side."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from bn.errors import BeliefError, listing
from bn.graphs.junction import Clique
from bn.inference.bounds import Bounds
from bn.inference.conditioning import RULES, USE_DEMPSTER, Given, Query, Rule, observed_values, read_evidence
from bn.inference.sweep import Cliques, Evidence
from bn.models.assignment import BasicAssignment, as_answer, table_of
from bn.sets.bitsets import Bitset
from bn.sets.focal import FocalSets
from bn.sets.frame import Variable, look_up, subframe
from bn.sets.masses import read_mass, weigher
from bn.views.display import Sheet, Tabular, interval_text, number_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Answer = BasicAssignment | Bounds
Scopes = tuple[tuple[str, ...], ...]
Observations = tuple[tuple[Variable, Bitset], ...]
Uncertain = BasicAssignment | Iterable[BasicAssignment]


@dataclass(frozen=True)
class Conditioned:
    """A model under a rule and some evidence.

    `decompose` gives cliques that hold each of some scopes. Told the evidence, it may spare the work that
    makes no difference to those scopes. Told None, it gives the whole of every family's clique.
    """

    variables: Mapping[str, Variable]
    decompose: Callable[[Scopes, Observations | None], Cliques]
    rule: Rule
    evidence: Evidence = field(default_factory=dict)
    uncertain: tuple[FocalSets, ...] = ()

    def given(self, given: Given | None, uncertain: Uncertain) -> "Conditioned":
        """With more evidence. Two observations of one variable must both hold."""
        evidence = read_evidence(given or {}, self.variables, self.rule, self.evidence)
        sources = [uncertain] if isinstance(uncertain, BasicAssignment) else uncertain
        tables = [table_of(source, self.variables).weighed(read_mass) for source in sources]
        for table in tables:
            subframe(self.variables, table.frame.names)
        if tables and self.rule != "dempster":
            raise BeliefError(f"uncertain evidence is combined with the model, not observed; {USE_DEMPSTER}")
        return replace(self, evidence=evidence, uncertain=(*self.uncertain, *tables))

    def posterior(self, targets: Collection[str] | None) -> "Posterior":
        names = read_targets(targets, self.variables)
        answers = dict(zip(names, self._answers(tuple((name,) for name in names)), strict=True))
        observed = {
            variable.name: observed_values(variable, seen) for variable, seen in self.evidence.items()
        }
        return Posterior(self.rule, observed, answers, self)

    def marginal(self, names: Sequence[str]) -> Answer:
        if not names:
            raise BeliefError("a marginal needs one or more variables")
        return self._answers((subframe(self.variables, names).names,))[0]

    def cliques(self) -> dict[Clique, Answer]:
        cliques = self._cliques(tuple((name,) for name in self.variables), None)
        return dict(zip(cliques.tree.cliques, self._sweep(cliques, cliques.tree.cliques), strict=True))

    def _answers(self, scopes: Scopes) -> list[Answer]:
        return self._sweep(self._cliques(scopes, tuple(self.evidence.items())), scopes)

    def _cliques(self, scopes: Scopes, observations: Observations | None) -> Cliques:
        observed = [(variable.name,) for variable in self.evidence]
        return self.decompose(
            (*scopes, *observed, *(table.frame.names for table in self.uncertain)), observations
        )

    def _sweep(self, cliques: Cliques, scopes: Scopes) -> list[Answer]:
        sources = [table.weighed(weigher(exact=cliques.tables[0].is_exact)) for table in self.uncertain]
        frames = [subframe(self.variables, scope) for scope in scopes]
        results = Query(cliques, self.evidence, frames, sources).answer(self.rule)
        return [as_answer(result, cliques.limit) for result in results]


class Posterior(Tabular, Mapping[str, Answer]):
    """Maps each variable to its `BasicAssignment`, or to its `Bounds` under the Fagin-Halpern rule.

    `rule` and `given` say how it was conditioned.
    """

    def __init__(
        self,
        rule: Rule,
        given: Mapping[str, tuple[str, ...]],
        answers: Mapping[str, Answer],
        origin: Conditioned | None = None,
    ) -> None:
        self.rule, self.given, self._answers, self._origin = rule, given, answers, origin

    def marginal(self, *names: str) -> Answer:
        """The joint posterior of these variables, which need not be among the targets."""
        return self._model.marginal(names)

    def cliques(self) -> dict[Clique, Answer]:
        """The joint posterior of each clique of the junction tree, from one sweep.

        Under composition and the geometric rule these marginals make a `DecomposableModel` of the whole
        posterior. Under Dempster's rule the posterior need not be decomposable.
        """
        return self._model.cliques()

    def condition(
        self, given: Given | None = None, *, uncertain: Uncertain = (), targets: Collection[str] | None = None
    ) -> "Posterior":
        """The posterior by the same rule, given this one's evidence and some more.

        The arguments are those of `BeliefNetwork.condition`. The targets are by default the same as here.
        """
        return self._model.given(given, uncertain).posterior(list(self) if targets is None else targets)

    @property
    def _model(self) -> Conditioned:
        if self._origin is None:
            raise BeliefError("this posterior was not made by conditioning, so it has only single variables")
        return self._origin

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


def read_targets(targets: Collection[str] | None, variables: Mapping[str, Variable]) -> list[str]:
    if targets is None:
        return list(variables)
    if not targets:
        raise BeliefError("no target is named; leave the targets out to get every variable")
    names = [targets] if isinstance(targets, str) else targets
    return list(dict.fromkeys(look_up(variables, name).name for name in names))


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
