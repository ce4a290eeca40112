"""A ground program over random variables: independent roots, and atoms that are defined by their bodies.

A probabilistic fact is a root. Any other choice becomes a root of its own, which its rules read.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from compile.graphical.naming import AUXILIARY
from compile.program.ground import NO_HEAD, GroundProgram, Rule
from compile.program.structure import components

BOOLEAN = ("true", "false")
TRUE, FALSE = range(2)


class Variable(NamedTuple):
    name: str
    states: tuple[str, ...] = BOOLEAN
    is_auxiliary: bool = False  # the user has no name for it
    choice: str = ""  # if it is a clause's choice: the heads and the line


class Condition(NamedTuple):
    """That a variable has a state. Both are indexes."""

    variable: int
    state: int


Body = tuple[Condition, ...]


@dataclass(frozen=True)
class Theory:
    """Each variable has either a prior or bodies. It comes after those that it reads, cycles apart."""

    variables: Sequence[Variable]
    priors: Mapping[int, tuple[Fraction, ...]]
    bodies: Mapping[int, Sequence[Body]]
    components: Sequence[Sequence[int]]  # the strong components, from the bottom up
    queries: Sequence[int]
    evidence: Sequence[Condition]
    constraints: Sequence[Condition]


def theory_of(program: GroundProgram) -> Theory:
    """The program must have been through `with_names`."""
    return _Builder(program).theory()


def variables_of(bodies: Iterable[Body]) -> list[int]:
    return list(dict.fromkeys(variable for body in bodies for variable, _ in body))


class _Builder:
    def __init__(self, program: GroundProgram) -> None:
        self._program = program
        self._uses = Counter(rule.choice for rule in program.rules)
        self._variables: list[Variable] = []
        self._priors: dict[int, tuple[Fraction, ...]] = {}
        self._bodies: dict[int, list[Body]] = {}
        self._components: list[list[int]] = []
        self._of_atom: dict[int, int] = {}
        self._of_choice: dict[int, int] = {}
        self._numbers = count(1)

    def theory(self) -> Theory:
        program, of_atom = self._program, self._of_atom
        position = {atom: index for index, atom in enumerate(program.definitions)}
        for component in components(program, [*program.definitions, *program.targets]):
            self._add_component(sorted(component, key=lambda atom: position.get(atom, 0)))
        return Theory(
            self._variables,
            self._priors,
            self._bodies,
            self._components,
            [of_atom[query.atom] for query in program.queries],
            [Condition(of_atom[seen.atom], TRUE if seen.value else FALSE) for seen in program.evidence],
            [Condition(of_atom[atom], FALSE) for atom in program.constraints],
        )

    def _add_component(self, atoms: list[int]) -> None:
        definitions = {atom: self._program.definitions.get(atom, []) for atom in atoms}
        fact = self._choice_of_fact(definitions[atoms[0]])
        for rules in definitions.values() if fact is None else ():
            for rule in rules:
                if rule.choice is not None and rule.choice not in self._of_choice:
                    self._add_choice(rule.choice, rule)
        for atom in atoms:
            name = self._program.names[atom]
            self._of_atom[atom] = self._add(Variable(name, is_auxiliary=name.startswith(AUXILIARY)))
        self._components.append([self._of_atom[atom] for atom in atoms])
        if fact is not None:
            self._priors[self._of_atom[atoms[0]]] = self._prior(fact)
            return
        for atom, rules in definitions.items():
            self._bodies[self._of_atom[atom]] = [body for rule in rules for body in self._ways(atom, rule)]

    def _choice_of_fact(self, rules: list[Rule]) -> int | None:
        match rules:
            case [Rule(heads=(_,), body=(), choice=choice)] if self._uses[choice] == 1:
                return choice
        return None

    def _add_choice(self, choice: int, rule: Rule) -> None:
        prior = self._prior(choice)
        heads = "; ".join("_" if head == NO_HEAD else self._program.names[head] for head in rule.heads)
        states = (*(f"head{n}" for n, _ in enumerate(rule.heads, 1)), "none")[: len(prior)]
        note = f"{heads}, on line {rule.location.line}" if rule.location else heads
        variable = Variable(
            f"Choice_{next(self._numbers)}", states if rule.heads[1:] else BOOLEAN, True, note
        )
        self._of_choice[choice] = number = self._add(variable)
        self._priors[number] = prior
        self._components.append([number])

    def _prior(self, choice: int) -> tuple[Fraction, ...]:
        chances = self._program.choices[choice]
        is_exhaustive = len(chances.probabilities) > 1 and not chances.rest
        return chances.probabilities if is_exhaustive else (*chances.probabilities, chances.rest)

    def _ways(self, atom: int, rule: Rule) -> list[Body]:
        """The bodies by which a rule derives an atom."""
        body = tuple(
            Condition(self._of_atom[abs(b)], TRUE if b > 0 else FALSE) for b in dict.fromkeys(rule.body)
        )
        if rule.choice is None:
            return [body]
        choice = self._of_choice[rule.choice]
        return [(*body, Condition(choice, index)) for index, head in enumerate(rule.heads) if head == atom]

    def _add(self, variable: Variable) -> int:
        self._variables.append(variable)
        return len(self._variables) - 1
