"""The `t` labels of a program as parameters of a module."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch

from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import with_instances
from plp.language.printing import show
from plp.language.program import Program
from plp.language.terms import indicator, split_sign
from plp.language.unification import substitute
from plp.tasks.learning.parameters import Family, Learnable, Space, is_learnable
from plp.torch.shapes import Values, stand_ins


class Label(NamedTuple):
    """What has been learned for a `t` label."""

    head: str
    line: int
    probability: float


class Learned(torch.nn.Module):
    """A row of logits for each distribution, so that the probabilities stay valid at any step.

    The program has the stand-ins of the learnables. `starts` has where each distribution is in the output.
    """

    def __init__(self, program: Program, learnables: list[Learnable], monitor: Monitor) -> None:
        super().__init__()
        self._families = _families(program, learnables, monitor)
        space = Space.of(list(self._families.values()))
        start, places = space.even_start(), (space.stated.owners, space.stated.positions)
        shape = len(space.stated), space.stated.lengths.max(initial=0)
        self.starts = {terms: row * shape[1] for row, terms in enumerate(self._families)}
        free, fixed = np.zeros((2, *shape))
        free[places], fixed[places] = np.where(space.free, [start, 0 * start], [0 * start, start])
        self._is_dead, self._fixed, self._mass = map(
            torch.from_numpy, (free == 0, fixed, space.mass[:, None])
        )
        logits = np.log(free, out=np.zeros_like(free), where=free > 0)
        self.logits = torch.nn.Parameter(torch.tensor(logits, dtype=torch.get_default_dtype()))

    def forward(self) -> torch.Tensor:
        """One row, with the probability of each outcome of each distribution."""
        logits = self.logits.masked_fill(
            self._is_dead.to(self.logits.device), torch.finfo(self.logits.dtype).min
        )
        return (self._fixed.to(logits) + self._mass.to(logits) * logits.softmax(dim=1)).reshape(1, -1)

    def labels(self) -> list[Label]:
        found, probabilities = [], self()[0].tolist()
        for terms, family in self._families.items():
            clause = family.learnable.clause
            for place, (label, head) in enumerate(
                zip(clause.labels, clause.heads, strict=True), self.starts[terms]
            ):
                if is_learnable(label):
                    found.append(
                        Label(
                            show(substitute(head, family.bindings)),
                            clause.location.line,
                            probabilities[place],
                        )
                    )
        return found


def _families(program: Program, learnables: list[Learnable], monitor: Monitor) -> dict[Values, Family]:
    """By the terms of their stand-ins. An optimiser needs them all before any query has shown them."""
    found: list[Values] = [(number,) for number, learnable in enumerate(learnables) if not learnable.keys]
    if keyed := [learnable.clause for learnable in learnables if learnable.keys]:
        predicates = dict.fromkeys(
            indicator(split_sign(head)[0]) for clause in keyed for head in clause.heads
        )
        grounded = ground(with_instances(program, predicates), GroundingOptions(keep_choices=True), monitor)
        found += [terms for _, terms in stand_ins(grounded)]
    return {terms: Family(learnables[terms[0]], terms[1:]) for terms in found if isinstance(terms[0], int)}
