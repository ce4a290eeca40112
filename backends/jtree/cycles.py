"""Tables for the rules on positive cycles. `states.py` says what is in them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from backends.jtree.assembly import Assembly, Recipe, conditions
from backends.jtree.drafts import CERTAINTY, Chance, Draft, Row, Templates
from backends.jtree.gates import Gates
from backends.jtree.rules import CERTAIN
from backends.jtree.states import Kind
from backends.jtree.strata import Strata
from compile.program.ragged import Ints


class Step(NamedTuple):
    """A rule with one head, on a cycle."""

    atoms: tuple[int, ...]  # its head, then those of its body that are on the cycle
    masks: tuple[tuple[int, int], ...]  # the rest of its body, as a mask for each of some variables
    rule: int


class Cycles:
    """`label` takes where a rule's parameters start, and is equal only for rules of equal probability."""

    def __init__(
        self,
        strata: Strata,
        observed: Ints,
        targets: Ints,
        assembly: Assembly,
        templates: Templates,
        hubs: bool,
        label: Callable[[int], Hashable],
    ) -> None:
        self._assembly, self._templates, self._hubs, self._label = assembly, templates, hubs, label
        self._observed = observed.tolist()
        rules, is_inside = strata.rules, strata.literal_cycles[1]
        self._offsets, self._heads, self._starts = (
            a.tolist() for a in (strata.offsets, rules.some_head, rules.starts)
        )
        self._inside, self._outside = (
            rules.bodies.keep(is_inside).tuples(),
            rules.bodies.keep(~is_inside).tuples(),
        )
        self._wanted = {*targets.tolist(), *np.abs(rules.bodies.values[~is_inside]).tolist()}
        self._recipes: dict[Hashable, Recipe] = {}

    def add(self, pieces: Sequence[int]) -> None:
        steps = [step for piece in pieces for step in self._steps(piece)]
        kind = self._kind(steps)
        atoms = [self._heads[self._offsets[piece]] for piece in pieces]
        levels = dict(zip(atoms, self._assembly.new_cycle(len(atoms), kind), strict=True))
        for step in steps:
            if kind != Kind.SYMMETRIC or step.atoms[0] <= step.atoms[-1]:
                self._add_step(step, [levels[atom] for atom in step.atoms], kind)
        for atom in atoms:
            if atom in self._wanted:
                self._add_truth(atom, levels[atom], kind)

    def _steps(self, piece: int) -> list[Step]:
        variables, masks, found = self._assembly.variables, self._assembly.masks, []
        for rule in range(self._offsets[piece], self._offsets[piece + 1]):
            body = conditions([(variables[abs(b)], masks[abs(b)], b > 0) for b in self._outside[rule]])
            if body is not None and (head := self._heads[rule]) not in self._inside[rule]:
                found.append(
                    Step((head, *dict.fromkeys(self._inside[rule])), tuple(sorted(body.items())), rule)
                )
        return found

    def _kind(self, steps: Sequence[Step]) -> Kind:
        if any(len(step.atoms) > 2 for step in steps):
            return Kind.GENERAL
        links = [step for step in steps if len(step.atoms) == 2]
        if not _is_symmetric([(step.atoms, step.masks) for step in links]):
            return Kind.LINEAR
        uncertain = [step for step in links if self._starts[step.rule] != CERTAIN]
        labelled = [(atoms, (masks, self._label(self._starts[rule]))) for atoms, masks, rule in uncertain]
        return Kind.SYMMETRIC if _is_symmetric(labelled) else Kind.LINEAR

    def _add_step(self, step: Step, levels: Sequence[int], kind: Kind) -> None:
        parents = [variable for variable, _ in step.masks]
        sizes = *map(self._assembly.sizes.__getitem__, parents), *[1] * len(levels)
        masks, is_certain = tuple([mask for _, mask in step.masks]), self._starts[step.rule] == CERTAIN
        if (recipe := self._recipes.get(key := (sizes, masks, kind, is_certain))) is None:
            draft = Draft(sizes, {}, self._templates)
            row = Row(dict(enumerate(masks, 1)), (1,), CERTAINTY if is_certain else Chance(0, True))
            Gates(draft, self._hubs).add_closure(row, tuple(range(1 + len(masks), draft.given)), kind)
            recipe = self._recipes[key] = Recipe(draft, 0)
        self._assembly.add(recipe, (*parents, *levels), (self._starts[step.rule],), ())

    def _add_truth(self, atom: int, level: int, kind: Kind) -> None:
        value = self._observed[atom]
        if (recipe := self._recipes.get((value, kind))) is None:
            draft = Draft([1], {1: bool(value)} if value >= 0 else {}, self._templates)
            Gates(draft, self._hubs).add_truth(1, 1, kind)
            recipe = self._recipes[value, kind] = Recipe(draft, 1)
        self._assembly.add(recipe, (level,), (), (atom,))


def _is_symmetric(links: Sequence[tuple[tuple[int, ...], Hashable]]) -> bool:
    """Whether each atom derives another exactly as that one derives it."""
    counts = Counter(links)
    return all(counts[atoms[::-1], label] == count for (atoms, label), count in counts.items())
