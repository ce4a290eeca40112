"""The parts of a ground program whose likelihoods multiply, each in a form that its like share.

An atom that is observed is a constant to the rules above it. So the program is cut there, and a rule
reads an *input* in its place. With complete data, every atom outside a cycle is then a part of its own,
however wide the program is.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Container, Iterator, MutableMapping, Sequence
from copy import copy
from typing import NamedTuple

from compile.graphs.components import reachable, strong_components
from compile.program.ground import NO_HEAD, GroundProgram, Rule
from compile.program.structure import cycles, negated_within


class Shape(NamedTuple):
    """A part without its names and probabilities. Its atoms are the observed ones, the hidden, the inputs."""

    observed: int
    hidden: int
    inputs: int
    rules: tuple[Rule, ...]
    learned: tuple[bool, ...]  # for each choice


class Part(NamedTuple):
    """A shape, and the ground program's atoms and choices that stand in its places."""

    shape: Shape
    observed: list[int]
    inputs: list[int]
    choices: list[int]


class Cutter:
    def __init__(self, program: GroundProgram, learned: Container[int]) -> None:
        self._definitions = program.definitions
        self._learned = learned
        self._cycles = cycles(program)
        self._cycle: MutableMapping[int, int] = {
            atom: number for number, cycle in enumerate(self._cycles) for atom in cycle
        }
        # For each atom on a cycle without negation, the size of that cycle.
        self.positive = {a: len(c) for c in self._cycles if not negated_within(program, c) for a in c}

    def broken_at(self, false: Collection[int]) -> Cutter:
        """The cutter for examples in which these `positive` atoms are false, and so support nothing."""
        if not false:
            return self
        atoms = {atom for number in {self._cycle[atom] for atom in false} for atom in self._cycles[number]}
        left = atoms.difference(false)
        smaller = strong_components(atoms, lambda atom: left.intersection(self._below(atom, ())))
        cutter = copy(self)
        cutter._cycle = ChainMap({atom: -cycle[0] for cycle in smaller for atom in cycle}, self._cycle)
        return cutter

    def parts(self, observed: Sequence[int], given: Container[int]) -> Iterator[Part]:
        """The independent parts that the `observed` atoms need, where the values of `given` are known."""
        leader: dict[int, int] = {}  # from an atom, or from the complement of a choice, towards its part's

        def find(node: int) -> int:
            while (above := leader.get(node, node)) != node:
                leader[node] = leader.get(above, above)
                node = leader[node]
            return node

        def link(atom: int) -> list[int]:
            below = self._below(atom, given)
            choices = [~rule.choice for rule in self._definitions.get(atom, ()) if rule.choice is not None]
            own = find(atom)
            for node in (*below, *choices):
                leader[find(node)] = own
            return below

        reachable(observed, link)
        groups: dict[int, list[int]] = {}
        for atom in observed:
            groups.setdefault(find(atom), []).append(atom)
        return (self._part(group, given) for group in groups.values())

    def _part(self, observed: list[int], given: Container[int]) -> Part:
        atoms = reachable(observed, lambda atom: self._below(atom, given))
        numbers = {atom: number for number, atom in enumerate(atoms, 1)}
        inputs: dict[int, int] = {}
        choices: dict[int, int] = {}

        def renumbered(literal: int, rule: Rule) -> int:
            if self._is_input(atom := abs(literal), rule, given):
                number = inputs.setdefault(atom, len(atoms) + len(inputs) + 1)
            else:
                number = numbers[atom]
            return number if literal > 0 else -number

        rules = tuple(
            Rule(
                tuple([numbers.get(head, NO_HEAD) for head in rule.heads]),
                tuple([renumbered(literal, rule) for literal in rule.body]),
                None if rule.choice is None else choices.setdefault(rule.choice, len(choices)),
            )
            for rule in {id(r): r for atom in atoms for r in self._definitions.get(atom, ())}.values()
        )
        learned = tuple([choice in self._learned for choice in choices])
        shape = Shape(len(observed), len(atoms) - len(observed), len(inputs), rules, learned)
        return Part(shape, observed, list(inputs), list(choices))

    def _below(self, atom: int, given: Container[int]) -> list[int]:
        rules = self._definitions.get(atom, ())
        return [abs(x) for rule in rules for x in rule.body if not self._is_input(abs(x), rule, given)]

    def _is_input(self, atom: int, rule: Rule, given: Container[int]) -> bool:
        """Within a cycle, an atom that is seen to be true still needs support, so no cut is made there."""
        if atom not in given:
            return False
        return atom not in self._cycle or self._cycle[atom] not in map(self._cycle.get, rule.heads)
