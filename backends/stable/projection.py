"""Stable models that are compiled over the atoms which they read, and not over the choices under those.

What lies below every guess is an ordinary program, and may be far larger than the rest. The regions become
rules on top of it, so that any method can weigh them.
"""

from dataclasses import replace

import numpy as np

from backends.stable.compiled import Regions
from compile.passes.extremes import Signs
from compile.passes.folding import detach_choices
from compile.passes.normalising import without_weight_rules
from compile.program.columns import EVEN
from compile.program.extended import below
from compile.program.ground import GroundProgram, Rule


class Projection:
    """`top` has a fact for each atom that it reads from the bottom, which keeps the evidence on it alone."""

    def __init__(self, program: GroundProgram) -> None:
        upper = set(np.flatnonzero(Signs(program).is_doubtful).tolist())
        choices = {rule.choice for rule in program.rules if not upper.isdisjoint(rule.heads)}
        program = detach_choices(program, {choice for choice in choices if choice is not None})
        top = replace(
            program,
            rules=[rule for rule in program.rules if rule.choice is None and rule.heads[0] in upper],
            extended=[rule for rule in program.extended if not upper.isdisjoint(rule.heads)],
            evidence=[seen for seen in program.evidence if seen.atom in upper],
        )
        read = {*top.targets, *(abs(goal) for rule in (*top.rules, *top.extended) for goal in rule.body)}
        self._inputs = sorted(read - upper)
        facts = [Rule((atom,), (), choice) for choice, atom in enumerate(self._inputs)]
        self.top = replace(top, rules=[*facts, *top.rules], choices=[EVEN] * len(facts))
        self.evidence = [seen for seen in program.evidence if seen.atom not in upper]
        bottom = below(program, [*self._inputs, *(seen.atom for seen in self.evidence)])
        self.is_narrower = len(self._inputs) < len(bottom.used_choices)
        self._bottom = replace(without_weight_rules(bottom), constraints=(), conditions={})

    def with_regions(self, regions: Regions) -> tuple[GroundProgram, list[int]]:
        """The bottom, with a literal for each region."""
        sums, true = regions.sums, self._bottom.atom_count + 1
        atoms = np.array([*self._inputs, 0])[np.minimum([c for c, _ in regions.coins], len(self._inputs))]
        known = np.append([-true, true], np.column_stack([atoms, -atoms]))
        left, right, roots = (
            np.where(factors < 0, true - factors, known[np.maximum(factors, 0)]).tolist()
            for factors in (sums.terms.left, sums.terms.right, sums.roots)
        )
        heads = (true + 1 + sums.terms.owners).tolist()
        rules = [Rule((true,), ()), *(Rule((h,), (x, y)) for h, x, y in zip(heads, left, right, strict=True))]
        return replace(self._bottom, atom_count=true + sums.size, rules=[*self._bottom.rules, *rules]), roots
