"""The well-founded models of many worlds at once, with a bit for each world.

Cycles are solved by plain iteration. `compile.logic.formulas` eliminates atoms instead, which keeps formulas
small but takes cubic time on a dense cycle, and a bit vector has no size to keep small.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence

from backends.sample.bits import Bits
from compile.program.ground import GroundProgram, Rule
from compile.program.structure import body_atoms, components, is_cyclic, negated_within

Values = Mapping[int, Bits]


class Worlds:
    """An atom is true in the worlds of `true[atom]`, and false in those outside `possible[atom]`.

    `outcome(choice, index)` gives the worlds in which a choice has an outcome.
    """

    def __init__(self, program: GroundProgram, size: int, outcome: Callable[[int, int], Bits]) -> None:
        self.size = size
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
        readers: dict[int, list[tuple[int, Bits, list[int]]]] = {}
        for atom in component:
            for rule in self._program.definitions.get(atom, ()):
                known = self._body([b for b in rule.body if b not in values], positive, negative)
                known = known and self._chosen(atom, rule, known)
                inner = [literal for literal in rule.body if literal in values]
                values[atom] |= 0 if inner else known
                for other in inner if known else ():
                    readers.setdefault(other, []).append((atom, known, inner))
        queue = deque(atom for atom in component if values[atom])
        waiting = set(queue)
        while queue:
            waiting.remove(changed := queue.popleft())
            for atom, derived, inner in readers.get(changed, ()):
                for other in inner:
                    derived &= values[other]
                if (grown := values[atom] | derived) != values[atom]:
                    values[atom] = grown
                    if atom not in waiting:
                        waiting.add(atom)
                        queue.append(atom)
        return values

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
