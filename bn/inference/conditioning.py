"""The four rules of conditioning on a decomposable model, and when each is refused."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, get_args

from bn.errors import BeliefError, BeliefLimitError, listing, unknown, warn
from bn.inference.bounds import Bounds
from bn.inference.sweep import Cliques, Evidence, Survival, surviving
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets
from bn.sets.frame import Frame, Variable, look_up
from bn.sets.masses import wide_floats
from bn.sets.subset import encode
from bn.views.display import set_text

MassRule = Literal["composition", "dempster", "geometric"]
Rule = Literal[MassRule, "fagin-halpern"]
RULES: tuple[Rule, ...] = get_args(Rule)
MASS_RULES: tuple[MassRule, ...] = get_args(MassRule)

# One value, or a collection of them, for each variable observed.
Given = Mapping[str, str | Iterable[str]]

USE_DEMPSTER = 'use --rule dempster (rule="dempster" in Python)'


def read_evidence(given: Given, variables: Mapping[str, Variable], rule: Rule, earlier: Evidence) -> Evidence:
    """Check the observations, and that the rule takes them. The result holds the earlier ones too."""
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    if not isinstance(given, Mapping):
        raise BeliefError(f"observations map variables to values, as in {{'Rain': 'yes'}}, unlike {given!r}")
    evidence = dict(earlier)
    for name, values in given.items():
        variable = look_up(variables, name)
        observed = variable.subset(values)
        evidence[variable] = observed = bitsets.intersection(observed, earlier.get(variable, observed))
        if observed == EMPTY:
            raise BeliefError(f"the observation of {name} leaves it no value, so it has plausibility 0")
        if rule == "composition" and bitsets.size(observed) > 1:
            raise BeliefError(
                f"composition takes single values, and {describe({variable: observed})} is a set; "
                f"{USE_DEMPSTER}, or the geometric or fagin-halpern rule"
            )
    return evidence


def observed_values(variable: Variable, values: Bitset) -> tuple[str, ...]:
    return tuple(variable.values[position] for position in bitsets.members(values))


def describe(evidence: Evidence) -> str:
    return listing(f"{v.name}={','.join(observed_values(v, values))}" for v, values in evidence.items())


@dataclass(frozen=True)
class Query:
    """A question to a model's cliques. Each target's variables lie within one clique."""

    cliques: Cliques
    evidence: Evidence
    targets: Sequence[Frame]
    uncertain: Sequence[FocalSets] = ()  # only for Dempster's rule

    def answer(self, rule: Rule) -> Sequence[Survival | Bounds]:
        """One result for each target."""
        with wide_floats():
            if rule == "fagin-halpern":
                return list(map(Bounds, self._surviving(cuts=False), self._surviving(cuts=True)))
            tables = self._surviving(cuts=rule == "dempster")
            if not self.evidence and not self.uncertain:
                return tables
            if not tables[0].total:
                tables = self._without_belief(rule)
            elif rule == "composition":
                self._warn_of_lost_values(tables)
            return [table.normalised() for table in tables]

    def _surviving(self, *, cuts: bool) -> Sequence[Survival]:
        if not self.evidence and not self.uncertain:
            return [self.cliques.marginal(target) for target in self.targets]
        tables = surviving(self.cliques, self.evidence, self.targets, cuts=cuts, uncertain=self.uncertain)
        if cuts and not tables[0].total:
            raise self._impossible()
        return tables

    def _without_belief(self, rule: Rule) -> list[FocalSets]:
        """Answer or refuse when no focal set lies inside the evidence."""
        if not self._is_plausible(self.evidence):
            raise self._impossible()
        observation = f"the observation {describe(self.evidence)}"
        if rule == "geometric":
            raise BeliefError(
                f"{observation} has belief 0, which the geometric rule divides by; {USE_DEMPSTER}"
            )
        warn(
            f"{observation} is plausible but not focal: no mass is on exactly these values, so composition "
            f"leaves every other variable vacuous; for an informative answer, {USE_DEMPSTER}",
        )
        return [self._vacuous(target) for target in self.targets]

    def _warn_of_lost_values(self, tables: Sequence[Survival]) -> None:
        """Composition drops the focal sets that the evidence cuts, and any value that only they hold."""
        gaps = {table.frame: gap for table in tables if (gap := self._gap(table)) != EMPTY}
        if not gaps or all(bits == 1 for table in self.cliques.tables for _, bits in table.masses):
            return
        try:
            plausible = replace(self, targets=list(gaps))._surviving(cuts=True)
        except BeliefLimitError:
            return  # the answer stands, and Dempster's rule could not be used in its place
        lost = [(table.frame, bitsets.intersection(table.core, gaps[table.frame])) for table in plausible]
        if named := [f"{listing(frame.names)} in {set_text(frame, s, 4)}" for frame, s in lost if s != EMPTY]:
            warn(
                f"composition gives [0, 0] to {'; '.join(named[:4])}{' and more' * (len(named) > 4)}, which "
                "Dempster's rule and the Fagin-Halpern bounds leave plausible; --rule all (compare_rules in "
                "Python) shows the rules side by side"
            )

    def _gap(self, table: Survival) -> Bitset:
        """The configurations that agree with the observations, and are in no focal set."""
        return bitsets.intersection(
            self._agreeing(table.frame), bitsets.complement(table.core, table.frame.size)
        )

    def _agreeing(self, target: Frame) -> Bitset:
        seen = {v.name: observed_values(v, self.evidence[v]) for v in target.variables if v in self.evidence}
        return encode(target, seen or ...)

    def _vacuous(self, target: Frame) -> FocalSets:
        """The observed values, and anything for the other variables."""
        one = Fraction(1) if self.cliques.tables[0].is_exact else 1.0
        return FocalSets(target, {self._agreeing(target): one})

    def _impossible(self) -> BeliefError:
        """Name the first observation that the ones before it rule out."""
        if self.uncertain and self._is_plausible(self.evidence):
            return BeliefError(
                "the uncertain evidence is in total conflict with the model and the observations"
            )
        items = list(self.evidence.items())
        position = bisect_left(
            range(len(items) - 1), True, key=lambda last: not self._is_plausible(dict(items[: last + 1]))
        )
        culprit = dict([items[position]])
        message = f"the observation {describe(culprit)} has plausibility 0"
        if position and self._is_plausible(culprit):
            message += f" given {describe(dict(items[:position]))}"
        return BeliefError(message)

    def _is_plausible(self, evidence: Evidence) -> bool:
        (everything,) = surviving(self.cliques, evidence, [Frame([])], cuts=True)
        return bool(everything.total)
