"""The probabilities of a ground program, by the names that the user knows them under."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from sys import float_info
from typing import TYPE_CHECKING, TypeAlias

from compile.errors import InputError
from compile.program.choices import first_rules, in_source_order
from compile.program.ground import Distribution, GroundProgram, Rule
from plp.language.asking import read_goal
from plp.language.printing import show
from plp.language.probabilities import ROUNDING, distribution
from plp.language.program import Clause, Program
from plp.language.terms import Term, is_ground
from plp.language.unification import Bindings, substitute, unify
from plp.tasks.answers import canonical

if TYPE_CHECKING:
    from backends.model import Floats

Probability: TypeAlias = float | Fraction | str


@dataclass(frozen=True)
class Parameter:
    """The probability of one head of one ground instance of a probabilistic clause."""

    head: str
    line: int
    probability: Fraction
    _coin: tuple[int, int] = field(repr=False)


class Parameters:
    """A parameter's *place* is its index in `all`. Models take the outcome columns of `choices` instead."""

    def __init__(self, program: Program, grounded: GroundProgram) -> None:
        import numpy as np

        choosing = grounded.table.take(np.flatnonzero(grounded.table.choices >= 0))
        self.all = tuple(_parameters(program, replace(grounded, rules=choosing)))
        self.choices = grounded.choice_table
        self._clauses = program.clauses
        self._places = {parameter: place for place, parameter in enumerate(self.all)}
        self._by_head: dict[str, list[int]] = {}
        for place, parameter in enumerate(self.all):
            self._by_head.setdefault(parameter.head, []).append(place)
        self._choice, outcome = np.array([parameter._coin for parameter in self.all], int).reshape(-1, 2).T
        offsets = self.choices.weights.offsets
        self._column, self._rest = offsets[self._choice] + outcome, offsets[self._choice + 1] - 1
        self.column_count = int(offsets[-1])

    def changed(self, changes: Iterable[tuple[str | Parameter, Probability]]) -> Sequence[Distribution]:
        """The distribution of each choice, with these probabilities in place of the program's."""
        changed: dict[int, tuple[Parameter, list[Fraction]]] = {}
        for key, value in changes:
            if (place := self.place(key)) is None:
                continue
            choice, outcome = (parameter := self.all[place])._coin
            _, values = changed.setdefault(choice, (parameter, list(self.choices[choice].probabilities)))
            try:
                values[outcome] = Fraction(str(value))  # as in a program, 0.1 means a tenth
            except (ValueError, ZeroDivisionError):
                raise InputError(f"{value!r} is not a probability, for {parameter.head}") from None
        return self.choices.changed({choice: _checked(*pair) for choice, pair in changed.items()})

    def weights(self, places: Sequence[int], values: Floats, first_row: int) -> Floats:
        """The outcome columns of some rows, with these values for the parameters at these places."""
        import numpy as np

        outcomes = self.choices.weights
        weights = np.tile(outcomes.values, (len(values), 1))
        if not places:
            return weights
        for row, column in np.argwhere(~((values >= 0) & (values <= 1)))[:1]:
            where = f"for {self.all[places[column]].head} in row {first_row + row}"
            raise InputError(f"the probability {values[row, column]:g} is outside [0, 1], {where}")
        weights[:, self._column[places]], weights[:, self._rest[places]] = values, 0
        totals = np.add.reduceat(weights, outcomes.offsets[:-1], axis=1)
        for row, column in np.argwhere(totals[:, self._choice[places]] > 1 + float(ROUNDING))[:1]:
            total, head = totals[row, self._choice[places[column]]], self.all[places[column]].head
            where = f"for {head} in row {first_row + row}"
            raise InputError(
                f"the probabilities of a disjunction sum to {total:.9g}, which is more than 1, {where}"
            )
        rests = 1 - totals[:, self._choice[places]]
        rests[rests < (outcomes.lengths[self._choice[places]] - 2) * float_info.epsilon] = 0  # only rounding
        weights[:, self._rest[places]] = rests
        return weights / np.maximum(totals, 1)[:, outcomes.owners] if (totals > 1).any() else weights

    def slopes(self, by_column: Floats) -> Floats:
        """Derivatives in the parameters, from those in the outcome columns. "No head" takes up the slack."""
        return by_column[:, self._column] - by_column[:, self._rest]

    def place(self, key: str | Parameter) -> int | None:
        """None for a probabilistic clause that nothing here depends on."""
        if isinstance(key, Parameter):
            if key not in self._places:
                raise InputError(f"this parameter for {key.head} belongs to another compiled program")
            return self._places[key]
        head = key if key in self._by_head else canonical(str(key))
        matches = self._by_head.get(head, [])
        if len(matches) > 1:
            raise InputError(f"{head} has {len(matches):,} probabilities: pick one from `parameters`")
        if not matches and not any(clause.labels for clause in self._deriving(head)):
            raise InputError(f"{head} heads no probabilistic clause")
        return matches[0] if matches else None

    def is_irrelevant_fact(self, text: str) -> bool:
        """Whether only probabilistic facts derive this atom, and nothing here depends on them."""
        clauses = self._deriving(text)
        is_fact = bool(clauses) and all(clause.labels and not clause.body for clause in clauses)
        return is_fact and canonical(text) not in self._by_head

    def _deriving(self, text: str) -> list[Clause]:
        atom = read_goal(text, "<column>")[0]
        candidates = [*self._index.get(atom, ()), *self._index.get(None, ())] if is_ground(atom) else []
        return [clause for clause in candidates if any(unify(head, atom, {}) for head in clause.heads)]

    @cached_property
    def _index(self) -> dict[Term | None, list[Clause]]:
        """The clauses by their ground heads, and under None those that have another."""
        index: dict[Term | None, list[Clause]] = {}
        for clause in self._clauses:
            for head in clause.heads:
                index.setdefault(head if is_ground(head) else None, []).append(clause)
        return index


def _checked(parameter: Parameter, values: list[Fraction]) -> Distribution:
    try:
        return distribution(values)
    except InputError as error:
        raise InputError(f"{error.message.splitlines()[0]}, for {parameter.head}") from None


def _parameters(program: Program, grounded: GroundProgram) -> Iterator[Parameter]:
    clauses = {
        clause.location: clause for clause in program.outline if clause.labels and not clause.has_value
    }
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
