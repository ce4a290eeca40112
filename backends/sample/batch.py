"""A batch of sampled worlds, each weighted by the likelihood of the evidence."""

from collections import Counter
from math import log

import numpy as np

from backends.sample.draws import Cause, Draws
from backends.sample.plan import Part
from backends.sample.worlds import Worlds, unpack
from compile.program.structure import is_cyclic


class Batch(Worlds):
    def __init__(self, part: Part, size: int, random: np.random.Generator) -> None:
        self._draws = Draws(part.chances, size, random)
        super().__init__(part.program, size, self._draws.outcome)
        self.log_weights = np.zeros(size)
        self.log_ceiling = 0.0  # of a world, sampled or not, that suits each observation as well as any can
        self.fitting = self._all  # the worlds that the evidence has not rejected
        self._part = part

    def define(self, component: list[int]) -> None:
        observed = [atom for atom in component if atom in self._part.observed]
        if observed and not is_cyclic(self._program, component):
            self._weigh(component[0], self._part.observed[component[0]])
        else:
            super().define(component)
            for atom in observed:
                self.fitting &= self.true[atom] if self._part.observed[atom] else ~self.possible[atom]
        for atom in observed:
            self.true[atom] = self.possible[atom] = self._all if self._part.observed[atom] else 0

    def _weigh(self, atom: int, value: bool) -> None:
        """Draw the open choices to make an observation hold, and weight each world by its likelihood."""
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
