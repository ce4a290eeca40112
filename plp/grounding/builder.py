"""The ground program while it grows. Every grounder adds to one builder, so they share atoms and choices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from compile.errors import InputError, PlpError
from compile.program.ground import NO_HEAD, Distribution, GroundProgram, Rule
from compile.source import Location
from plp.grounding.auxiliary import is_auxiliary
from plp.grounding.rewrite import instance_variables
from plp.language.printing import show
from plp.language.probabilities import distribution, probability, refuse_other_tasks
from plp.language.program import Clause
from plp.language.terms import (
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    is_ground,
    split_sign,
    variables,
)
from plp.language.unification import Bindings, substitute, variant_key

AtomKey = tuple[Any, ...]  # a name, then arguments: quicker to build and to hash than a term


class Atoms(dict[AtomKey, int]):
    """Numbers atoms as they are first looked up."""

    def __init__(self) -> None:
        self.keys_by_number: list[AtomKey | None] = [None]

    def __missing__(self, key: AtomKey) -> int:
        self[key] = number = len(self.keys_by_number)
        self.keys_by_number.append(key)
        return number


class Names(Mapping[int, str]):
    """The atoms' names, printed only when they are asked for."""

    def __init__(self, keys: Sequence[AtomKey | None]) -> None:
        self._keys = keys

    def __getitem__(self, atom: int) -> str:
        key = self._keys[atom] if 0 < atom < len(self._keys) else None
        if key is None or _is_hidden(key):
            raise KeyError(atom)
        return show(compound(key[0], key[1:]))

    def __iter__(self) -> Iterator[int]:
        return (atom for atom, key in enumerate(self._keys) if key and not _is_hidden(key))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _is_hidden(key: AtomKey) -> bool:
    return is_auxiliary(key[0]) or key[0].startswith("$")


class Builder:
    def __init__(self) -> None:
        self.atoms = Atoms()
        self.rules: list[Rule] = []
        self._choices: dict[tuple[Clause, tuple[Term, ...]], int] = {}
        self._distributions: list[Distribution] = []
        self._computed: dict[tuple[Term, ...], Distribution] = {}
        self._variables: dict[Clause, list[Var]] = {}
        self._disjunctions: dict[tuple[int, tuple[int, ...]], int] = {}  # a rule, by its choice and body

    def atom(self, term: Term) -> int:
        return self.atoms[(term.name, *term.args) if type(term) is Struct else (term,)]

    def literal(self, term: Term) -> int:
        atom, positive = split_sign(term)
        return self.atom(atom) if positive else -self.atom(atom)

    def new_atom(self) -> int:
        self.atoms.keys_by_number.append(None)
        return len(self.atoms.keys_by_number) - 1

    def variables(self, clause: Clause) -> list[Var]:
        if clause not in self._variables:
            self._variables[clause] = instance_variables(clause)
        return self._variables[clause]

    def choice(self, clause: Clause, values: tuple[Term, ...], location: Location) -> int:
        """The choice of a probabilistic clause for these values of its `variables`."""
        number = self._choices.get((clause, values))
        if number is None:
            chances = clause.distribution or self._compute(clause, values, location)
            number = self._choices[clause, values] = len(self._distributions)
            self._distributions.append(chances)
        return number

    def add_ground_clause(self, clause: Clause) -> None:
        choice = self.choice(clause, (), clause.location) if clause.labels else None
        heads, body = tuple(map(self.atom, clause.heads)), tuple(map(self.literal, clause.body))
        self.rules.append(Rule(heads, body, choice, clause.location))

    def add_outcome(
        self, atom: int, body: tuple[int, ...], choice: int, position: int, location: Location
    ) -> None:
        """Derive one head of a choice. Heads that are derived from the same body end up in one rule."""
        heads, index = [NO_HEAD] * len(self._distributions[choice].probabilities), len(self.rules)
        earlier = self._disjunctions.setdefault((choice, body), index) if len(heads) > 1 else index
        if earlier < index and self.rules[earlier].heads[position] in (NO_HEAD, atom):
            heads, index = list(self.rules[earlier].heads), earlier
        heads[position] = atom
        self.rules[index : index + 1] = [Rule(tuple(heads), body, choice, location)]

    def program(self) -> GroundProgram:
        keys = self.atoms.keys_by_number
        return GroundProgram(len(keys) - 1, Names(keys), self.rules, self._distributions)

    def _compute(self, clause: Clause, values: tuple[Term, ...], location: Location) -> Distribution:
        bindings = dict(zip(self.variables(clause), values, strict=True))
        labels = tuple(substitute(label, bindings) for label in clause.labels)
        if labels not in self._computed:
            try:
                self._computed[labels] = distribution([probability(label) for label in labels])
            except PlpError as error:
                cause, _, advice = error.message.partition("\n")
                instance = show(substitute(clause.heads[0], bindings))
                where = f", for {instance}" if clause.variables and not is_auxiliary(instance) else ""
                raise type(error)(f"{cause}{where}\n{advice}".rstrip(), location) from None
        return self._computed[labels]


def instance_value(variable: Var, clause: Clause, bindings: Bindings, location: Location) -> Term:
    """A variable's value in an instance of a probabilistic clause."""
    value = substitute(variable, bindings)
    if is_ground(value):
        return value
    collected = [arguments(goal)[2] for goal in clause.body if indicator(goal) == ("findall", 3)]
    if variable in collected and variable not in variables(*clause.labels, *clause.heads):
        return variant_key(value)  # the copies of an unbound template
    for label in clause.labels:
        refuse_other_tasks(label, location)
    raise InputError(
        f"nothing binds the variable {variable} of this probabilistic clause\n"
        "Check its spelling, bind it in the body, or let it range over the constants with --herbrand.",
        location.at(variable.name),
    )
