"""The well-founded models of a batch of sampled worlds, all at once, and their weights.

Cycles are solved by plain iteration. `compile.formulas` eliminates atoms instead, which keeps formulas
small but takes cubic time on a dense cycle, and a bit vector has no size to keep small.
"""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from math import log

import numpy as np

from backends.sample.bits import Bits, unpack
from backends.sample.draws import Cause, Draws
from backends.sample.plan import Part
from compile.program.ground import Rule
from compile.program.structure import body_atoms, is_cyclic, negated_within

Values = Mapping[int, Bits]


class Batch:
    """An atom is true in the worlds of `true[atom]`, and false in those outside `possible[atom]`."""

    def __init__(self, part: Part, size: int, random: np.random.Generator) -> None:
        self.size = size
        self.true: dict[int, Bits] = {}
        self.possible: dict[int, Bits] = {}
        self.log_weights = np.zeros(size)
        self.log_ceiling = 0.0  # of a world, sampled or not, that suits each observation as well as any can
        self.fitting = self._all = (1 << size) - 1  # the worlds that the evidence has not rejected
        self._part = part
        self._program = part.program
        self._draws = Draws(part.chances, size, random)

    def define(self, component: list[int]) -> None:
        """Find the values of a strong component, once those below it have theirs."""
        observed = [atom for atom in component if atom in self._part.observed]
        if observed and not is_cyclic(self._program, component):
            self._weigh(component[0], self._part.observed[component[0]])
        else:
            self._solve(component)
            for atom in observed:
                self.fitting &= self.true[atom] if self._part.observed[atom] else ~self.possible[atom]
        for atom in observed:
            self.true[atom] = self.possible[atom] = self._all if self._part.observed[atom] else 0

    def _solve(self, component: list[int]) -> None:
        """The alternating fixpoint: what is true grows, and what is possible shrinks."""
        true, possible = self.true, self.possible
        read = [other for atom in component for other in body_atoms(self._program, atom) if other in true]
        alternates = bool(negated_within(self._program, component))
        if not alternates and all(true[other] is possible[other] for other in read):
            found = self._least(component, true, true)
            true |= found
            possible |= found
            return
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

    def _weigh(self, atom: int, value: bool) -> None:
        """Make an observation hold by steering the choices that are still open, at the price of its odds."""
        positive, negative = (self.true, self.possible) if value else (self.possible, self.true)
        rules = self._program.definitions.get(atom, [])
        uses = Counter(rule.choice for rule in rules)
        causes, derived = [], 0
        for rule in rules:
            body = self._body(rule.body, positive, negative)
            if rule.choice is None or rule.choice in self._draws.drawn or uses[rule.choice] > 1:
                derived |= self._chosen(atom, rule, body)
            else:
                outcomes = [index for index, head in enumerate(rule.heads) if head == atom]
                causes.append(Cause(rule.choice, outcomes, body, rule.choice in self._part.shared))
        if not causes:
            self.fitting &= derived if value else ~derived
            return
        if value:
            likelihood = self._draws.force(
                [cause._replace(active=cause.active & ~derived) for cause in causes]
            )
            likelihood[unpack(derived, self.size)] = 1
        else:
            likelihood = self._draws.prevent(causes)
            self.fitting &= ~derived
        with np.errstate(divide="ignore"):
            self.log_weights += np.log(likelihood)
        if len(causes) == len(rules) and (value or not any(rule.body for rule in rules)):
            alone = [self._draws.odds(cause)[0] for cause in causes if value]
            self.log_ceiling += log(max([likelihood.max(), *alone]) or 1)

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
                picked |= self._draws.outcome(rule.choice, index)
        return worlds & picked
