"""Many worlds at once, with a bit for each: their random outcomes, and their well-founded models.

Cycles are solved by plain iteration. `compile.logic.formulas` eliminates atoms instead, which keeps formulas
small but takes cubic time on a dense cycle, and a bit vector has no size to keep small.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from backends.model import Floats
from compile.program.ground import GroundProgram, Rule
from compile.program.ragged import Ints, Mask, Ragged
from compile.program.structure import body_atoms, components, is_cyclic, negated_within

Bits: TypeAlias = int  # a set of worlds, on which logic is quick
Values: TypeAlias = Mapping[int, Bits]
_Step: TypeAlias = tuple[
    int, int, Bits, list[int]
]  # a head, its rule's number, and the body off and on a cycle

LEAST_LEFT = 1e-3  # the share of their weight that a tilt leaves to the outcomes that it does not favour


def pack(flags: Mask) -> Bits:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def unpack(bits: Bits, size: int) -> Mask:
    packed = np.frombuffer(bits.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)


def draw_outcomes(program: GroundProgram, count: int, random: np.random.Generator) -> Ints:
    """The index of each choice's outcome, where the rest comes last, in so many worlds, a row each."""
    return draw(program.choice_table.weights, count, random).T


def draw(weights: Ragged, count: int, random: np.random.Generator) -> Ints:
    """For each row of weights, so many of its indices, drawn in proportion to them."""
    small = np.min_scalar_type(-weights.lengths.max(initial=1))
    outcomes = np.zeros((len(weights), count), small)
    for length in np.unique(weights.lengths).tolist():
        rows = np.flatnonzero(weights.lengths == length)
        edges = weights.take(rows).values.reshape(-1, length).cumsum(axis=1)
        edges /= edges[:, -1:]  # so that rounding leaves no room for an outcome of probability 0
        uniform, passed = random.random((len(rows), count)), np.zeros((len(rows), count), small)
        for edge in edges.T[:-1]:
            passed += uniform >= edge[:, None]
        outcomes[rows] = passed
    return outcomes


def tilted(weights: Ragged, favoured: Mask, raised: Floats) -> Ragged:
    """The favoured outcomes have the raised weights, and the others share what is left. Zeros stay."""
    rows, own = weights.owners, weights.values
    gained, others = np.where(favoured & (own > 0), raised, 0), np.where(favoured, 0, own)
    had = np.bincount(rows, others, len(weights))
    left = np.maximum(1 - np.bincount(rows, gained, len(weights)), LEAST_LEFT * had)
    found = gained + others / np.where(had > 0, had, 1)[rows] * left[rows]
    return weights.with_values(found / np.bincount(rows, found, len(weights))[rows])


def truth_table(program: GroundProgram, outcomes: Ints, atoms: Sequence[int]) -> Mask:
    """Whether each of the atoms is true, in each world."""
    size, by_choice = len(outcomes), np.ascontiguousarray(outcomes.T)
    true = Worlds(program, size, lambda choice, index: pack(by_choice[choice] == index)).solve(atoms)
    return np.array([unpack(true[atom], size) for atom in atoms], bool).reshape(len(atoms), size).T


class Worlds:
    """An atom is true in the worlds of `true[atom]`, and false in those outside `possible[atom]`.

    `outcome(choice, index)` gives the worlds in which a choice has an outcome.
    """

    def __init__(self, program: GroundProgram, size: int, outcome: Callable[[int, int], Bits]) -> None:
        self.size = size
        self.repeats = 0  # how many rules have been tried on cycles
        self.true: dict[int, Bits] = {}
        self.possible: dict[int, Bits] = {}
        self._all = (1 << size) - 1
        self._program = program
        self._outcome = outcome
        self._is_two_valued = True

    def solve(self, atoms: Iterable[int]) -> Values:
        """Where these atoms, and all that they depend on, are true."""
        for component in components(self._program, atoms):
            self.define(component)
        return self.true

    def define(self, component: list[int]) -> None:
        """Find the values of a strong component, once those below it have theirs."""
        if not self._is_two_valued or is_cyclic(self._program, component):
            self._alternate(component)
            return
        atom, worlds = component[0], 0
        for rule in self._program.definitions.get(atom, ()):
            worlds |= self._chosen(atom, rule, self._body(rule.body, self.true, self.true))
        self.true[atom] = self.possible[atom] = worlds

    def _alternate(self, component: list[int]) -> None:
        """The alternating fixpoint: what is true grows, and what is possible shrinks."""
        true, possible = self.true, self.possible
        read = [other for atom in component for other in body_atoms(self._program, atom) if other in true]
        alternates = bool(negated_within(self._program, component))
        if not alternates and all(true[other] is possible[other] for other in read):
            found = self._least(component, true, true)
            true |= found
            possible |= found
            return
        self._is_two_valued = False
        true |= dict.fromkeys(component, 0)
        while True:
            possible |= self._least(component, possible, true)
            found = self._least(component, true, possible)
            is_done = not alternates or all(true[atom] == found[atom] for atom in component)
            true |= found
            if is_done:
                break

    def _least(self, component: list[int], positive: Values, negative: Values) -> dict[int, Bits]:
        """The least model, with other atoms and all negations read from the given values."""
        values = dict.fromkeys(component, 0)
        due, readers = list[_Step](), dict[int, list[_Step]]()
        for atom in component:
            for number, rule in enumerate(self._program.definitions.get(atom, ())):
                known = self._body([b for b in rule.body if b not in values], positive, negative)
                if known := known and self._chosen(atom, rule, known):
                    inner = [literal for literal in rule.body if literal in values]
                    for steps in [readers.setdefault(other, []) for other in inner] or [due]:
                        steps.append((atom, number, known, inner))
        while due:
            grown: dict[int, Bits] = {}
            self.repeats += len(due)
            for atom, number, derived, inner in due:
                for other in inner:
                    derived &= values[other]
                if fresh := derived ^ (derived & values[atom]):
                    grown[atom] = grown.get(atom, values[atom]) | fresh
                    self._derives(atom, number, fresh)
            values |= grown
            due = [step for atom in grown for step in readers.get(atom, ())]
        return values

    def _derives(self, atom: int, number: int, worlds: Bits) -> None:
        """In these worlds, the atom's rule of this number ends one of its shortest derivations on a cycle."""

    def _body(self, literals: Sequence[int], positive: Values, negative: Values) -> Bits:
        worlds = self._all
        for literal in literals:
            worlds &= positive[literal] if literal > 0 else self._all ^ negative[-literal]
        return worlds

    def _chosen(self, atom: int, rule: Rule, worlds: Bits) -> Bits:
        """Those of the worlds in which the rule's choice, if it has one, picks this head."""
        if rule.choice is None:
            return worlds
        picked = 0
        for index, head in enumerate(rule.heads):
            if head == atom:
                picked |= self._outcome(rule.choice, index)
        return worlds & picked
