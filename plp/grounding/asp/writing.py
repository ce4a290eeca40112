"""A ground program as text in the asp dialect, which reads back to the same answers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compile.program.ground import NO_HEAD, ChoiceRule, ExtendedRule, GroundProgram, Rule, WeightRule
from plp.language.dialect import fresh_prefix
from plp.language.printing import show_fraction


def write_answer_sets(program: GroundProgram, maxent: bool) -> str:
    lines = [*_Writer(program).lines(), *["#semantics maxent."] * maxent]
    return "".join(f"{line}\n" for line in lines)


class _Writer:
    def __init__(self, program: GroundProgram) -> None:
        self._program = program
        self._prefix = fresh_prefix(list(program.names.values()))
        self._made_up: dict[int, str] = {}

    def lines(self) -> Iterator[str]:
        program = self._program
        # A query is written as it was asked, so the atom that stands for a conjunction needs no rule.
        unwritten = {query.atom for query in program.queries if query.atom not in program.names}
        violations, uses, shared = (
            set(program.constraints),
            Counter(r.choice for r in program.rules),
            set[int](),
        )
        for rule in (rule for rule in program.rules if rule.heads[0] not in unwritten):
            if rule.heads[0] in violations:
                yield self._clause("", rule.body)
            elif rule.choice is None:
                yield self._clause(self._name(rule.heads[0]), rule.body)
            elif uses[rule.choice] == 1:
                heads = {place: self._name(head) for place, head in enumerate(rule.heads) if head != NO_HEAD}
                yield self._clause(self._labelled(rule.choice, heads), rule.body)
            else:
                yield from self._sharing(rule, rule.choice, shared)
        yield from map(self._extended, program.extended)
        yield from (f"evidence({seen.name},{str(seen.value).lower()})." for seen in program.evidence)
        yield from (f"#query({query.name})." for query in program.queries)

    def _sharing(self, rule: Rule, choice: int, declared: set[int]) -> Iterator[str]:
        """In text each clause is a choice of its own, so a choice that rules share becomes a clause apart."""
        outcomes = {place: f"{self._prefix}choice({choice},{place + 1})" for place in range(len(rule.heads))}
        if choice not in declared:
            declared.add(choice)
            yield f"{self._labelled(choice, outcomes)}."
        for place, head in enumerate(rule.heads):
            if head != NO_HEAD:
                yield f"{self._name(head)} :- {', '.join([*map(self._literal, rule.body), outcomes[place]])}."

    def _labelled(self, choice: int, heads: dict[int, str]) -> str:
        if interval := self._program.intervals.get(choice):
            return f"[{', '.join(map(show_fraction, interval))}]::{heads[0]}"
        chances = self._program.choices[choice].probabilities
        return "; ".join(f"{show_fraction(chances[place])}::{head}" for place, head in heads.items())

    def _extended(self, rule: ExtendedRule) -> str:
        heads = "; ".join(map(self._name, rule.heads))
        if not isinstance(rule, WeightRule):
            return self._clause(f"{{ {heads} }}" if isinstance(rule, ChoiceRule) else heads, rule.body)
        terms = enumerate(zip(rule.weights, map(self._literal, rule.body), strict=True), 1)
        elements = "; ".join(f"{weight},{place}: {literal}" for place, (weight, literal) in terms)
        return f"{heads} :- #sum {{ {elements} }} >= {rule.bound}."

    def _clause(self, head: str, body: Sequence[int]) -> str:
        goals = ", ".join(map(self._literal, body))
        return f"{head} :- {goals or '#true'}.".lstrip() if goals or not head else f"{head}."

    def _literal(self, literal: int) -> str:
        return self._name(literal) if literal > 0 else f"not {self._name(-literal)}"

    def _name(self, atom: int) -> str:
        name = self._program.names.get(atom)
        return name or self._made_up.setdefault(atom, f"{self._prefix}atom{len(self._made_up) + 1}")
