"""A proof in the user's terms: its literals, and the steps from those to the query."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from compile.graphs.components import reachable, strong_components
from compile.program.ground import GroundProgram, Query, Rule
from plp.language.libraries import is_in_library
from plp.tasks.explanation.consequences import Consequences
from plp.tasks.explanation.picks import Pick, Picks, chance, prior
from plp.tasks.labels import Labels
from plp.tasks.precision import tidy
from plp.tasks.results import Origin, Proof, Step


class _Reason(NamedTuple):
    rule: Rule | None
    premises: tuple[int, ...]
    picks: Iterable[Pick] = ()
    is_case: bool = False


def origin(rule: Rule | None, probability: Fraction | None, exact: bool) -> Origin:
    number = None if probability is None else tidy(probability, exact)
    if rule is None or rule.location is None or is_in_library(rule.location):
        return Origin(None, None, number)
    return Origin(rule.location.source.name, rule.location.line, number)


def derive(program: GroundProgram, labels: Labels, query: Query, picks: Picks, exact: bool) -> Proof:
    derivation = _Derivation(program, labels, query, Consequences(program, query.atom, picks))
    order = [literal for group in strong_components([query.atom], derivation.premises) for literal in group]
    literals: dict[Pick, str] = {}
    for literal in [*order, *program.definitions]:  # a proof by cases may have picks that no step shows
        for rule in program.definitions.get(abs(literal), ()):
            for pick in derivation.picks(rule, abs(literal)):
                literals.setdefault(pick, _describe(program, labels, rule, pick))
    steps = dict.fromkeys(step for literal in order for step in derivation.steps(literal, exact))
    return Proof(tidy(prior(program, picks), exact), tuple(literals.values()), tuple(steps))


def _describe(program: GroundProgram, labels: Labels, rule: Rule, pick: Pick) -> str:
    label = labels.outcome(rule, pick.outcome, with_body=True)
    if pick.holds:
        return label
    return f"\\+{label}" if _is_fact(program, rule.heads[pick.outcome]) else f"\\+({label})"


def _is_fact(program: GroundProgram, atom: int) -> bool:
    first, *others = program.definitions[atom]
    return not first.body and not others


class _Derivation:
    def __init__(self, program: GroundProgram, labels: Labels, query: Query, facts: Consequences) -> None:
        self._program, self._labels, self._query, self._facts = program, labels, query, facts
        self._reasons: dict[int, list[_Reason]] = {}

    def premises(self, literal: int) -> list[int]:
        if literal not in self._reasons:
            self._reasons[literal] = self._find_reasons(literal)
        return [premise for reason in self._reasons[literal] for premise in reason.premises]

    def picks(self, rule: Rule, atom: int) -> list[Pick]:
        return sorted(p for p in self._facts.picks.get(rule.choice, ()) if rule.heads[p.outcome] == atom)

    def steps(self, literal: int, exact: bool) -> list[Step]:
        if not self._is_shown(literal):
            return []
        conclusion = self._query.name if literal == self._query.atom else self._labels.literal(literal)
        steps = []
        for rule, premises, picks, is_case in self._reasons[literal]:
            if is_case and literal > 0 and rule and not (picks or self._facts.must_pick(rule, literal)):
                continue  # the head is itself just a case
            below = reachable(premises, lambda goal: () if self._is_shown(goal) else self.premises(goal))
            names = tuple(self._labels.literal(goal) for goal in below if self._is_shown(goal))
            probability = chance(self._program, picks) if (picks := list(picks)) else None
            place = origin(rule if self._labels.is_shown(abs(literal)) else None, probability, exact)
            fails = literal < 0 and rule is not None and not _is_fact(self._program, -literal)
            if names != (conclusion,):  # a negated query is its own premise
                steps.append(Step(conclusion, names, place, fails, is_case))
        return steps

    def _is_shown(self, literal: int) -> bool:
        return literal == self._query.atom or self._labels.is_shown(abs(literal))

    def _find_reasons(self, literal: int) -> list[_Reason]:
        facts, atom = self._facts, abs(literal)
        rules = self._program.definitions.get(atom, ())
        if rule := facts.reasons.get(literal):
            return [_Reason(rule, rule.body, self.picks(rule, atom))]
        if not (literal in facts.known or atom in facts.touched or literal == self._query.atom):
            return []
        if literal < 0:
            return [self._failure(rule, atom) for rule in rules] or [_Reason(None, ())]
        return [
            _Reason(rule, rule.body, self.picks(rule, atom), is_case=True)
            for rule in rules
            if facts.may_pick(rule, atom)
            and all(-goal not in facts.known for goal in rule.body)
            and (facts.must_pick(rule, atom) or any(abs(goal) in facts.touched for goal in rule.body))
        ]

    def _failure(self, rule: Rule, atom: int) -> _Reason:
        if not self._facts.may_pick(rule, atom):
            return _Reason(rule, (), self._facts.picks.get(rule.choice, ()))
        failed = [-goal for goal in rule.body if -goal in self._facts.known]
        # A goal that is still being explained fails only for want of support, so another is a better reason.
        failed.sort(key=lambda goal: goal in self._reasons or goal == -atom)
        return _Reason(rule, tuple(failed[:1] or [-goal for goal in rule.body]), is_case=not failed)
