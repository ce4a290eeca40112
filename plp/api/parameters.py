"""The probabilities of a ground program, by the names that the user knows them under."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from compile.errors import InputError
from compile.program.choices import first_rules, in_source_order
from compile.program.ground import Distribution, GroundProgram, Rule
from plp.language.asking import read_goal
from plp.language.printing import show
from plp.language.probabilities import distribution
from plp.language.program import Clause, Program
from plp.language.unification import Bindings, substitute, unify
from plp.tasks.answers import canonical

Probability: TypeAlias = float | Fraction | str


@dataclass(frozen=True)
class Parameter:
    """The probability of one head of one ground instance of a probabilistic clause."""

    head: str
    line: int
    probability: Fraction
    _coin: tuple[int, int] = field(repr=False)


class Parameters:
    def __init__(self, program: Program, grounded: GroundProgram) -> None:
        self.all = tuple(_parameters(program, grounded))
        self._choices = grounded.choices
        self._known = set(self.all)
        self._by_head: dict[str, list[Parameter]] = {}
        for parameter in self.all:
            self._by_head.setdefault(parameter.head, []).append(parameter)

    def changed(self, changes: Iterable[tuple[str | Parameter, Probability]]) -> list[Distribution]:
        """The distribution of each choice, with these probabilities in place of the program's."""
        choices, changed = list(self._choices), dict[int, tuple[Parameter, list[Fraction]]]()
        for key, value in changes:
            parameter = self._find(key)
            choice, outcome = parameter._coin
            _, values = changed.setdefault(choice, (parameter, list(choices[choice].probabilities)))
            try:
                values[outcome] = Fraction(str(value))  # as in a program, 0.1 means a tenth
            except (ValueError, ZeroDivisionError):
                raise InputError(f"{value!r} is not a probability, for {parameter.head}") from None
        for choice, (parameter, values) in changed.items():
            try:
                choices[choice] = distribution(values)
            except InputError as error:
                raise InputError(f"{error.message.splitlines()[0]}, for {parameter.head}") from None
        return choices

    def _find(self, key: str | Parameter) -> Parameter:
        if isinstance(key, Parameter):
            if key not in self._known:
                raise InputError(f"this parameter for {key.head} belongs to another compiled program")
            return key
        head = key if key in self._by_head else canonical(key)
        matches = self._by_head.get(head, [])
        if not matches:
            raise InputError(
                f"{head} heads no probabilistic clause that a query or observable atom depends on"
            )
        if len(matches) > 1:
            raise InputError(f"{head} has {len(matches):,} probabilities: pick one from `parameters`")
        return matches[0]


def _parameters(program: Program, grounded: GroundProgram) -> Iterator[Parameter]:
    clauses = {clause.location: clause for clause in program.clauses if clause.labels}
    rules = first_rules(grounded)
    for choice in in_source_order(grounded):
        location = rules[choice].location
        heads = _heads(rules[choice], grounded, clauses.get(location) if location else None)
        for outcome, (head, chance) in enumerate(
            zip(heads, grounded.choices[choice].probabilities, strict=True)
        ):
            if head:
                yield Parameter(head, location.line if location else 0, chance, (choice, outcome))


def _heads(rule: Rule, grounded: GroundProgram, clause: Clause | None) -> list[str | None]:
    """Grounding drops the heads that nothing reads. They still take their share, so the clause names them."""
    names = [grounded.names.get(head) for head in rule.heads]
    if all(names) or clause is None:
        return names
    bindings: Bindings = {}
    for name, head in zip(names, clause.heads, strict=True):
        if name:
            unify(head, read_goal(name, "<head>")[0], bindings)
    return [name or show(substitute(head, bindings)) for name, head in zip(names, clause.heads, strict=True)]
