"""From a stratified ground program to a network, from the bottom up.

The rules on positive cycles get their tables here, and `states.py` says what is in those.
`pieces.py` has the other rules.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from backends.jtree.drafts import (
    CERTAINTY,
    MIN_SPOKES,
    Assembly,
    Chance,
    Draft,
    Gates,
    Recipe,
    Row,
    Templates,
    conditions,
)
from backends.jtree.network import ALWAYS, NEVER, Condition, Factors, Network
from backends.jtree.pieces import Pieces
from backends.jtree.rules import (
    CERTAIN,
    NO_CYCLE,
    Made,
    Parameters,
    Rules,
    Strata,
    detach,
    fold_private_facts,
    stratify,
)
from backends.jtree.states import Kind
from backends.jtree.templates import NONE, Conditional, Layout, Pattern
from backends.model import UNOBSERVED
from backends.numbers import Rationals
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import NO_HEAD, GroundProgram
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


TRANSLATION_SECONDS = 3e-6  # for a literal
MANY_VALUES, VALUE_PAIR_SECONDS = 100, 1e-8  # the masks of such variables are long integers
MANY_LAYOUTS, LAYOUT_SECONDS = 1_000, 5e-5  # a table that is laid out like no other is slow to make


class Translator:
    """Translates a program so that these atoms can be read off the network, with those of `made`.

    With `varying`, no probability's value decides anything. With `worlds`, each choice keeps its own
    weights, in a `Conditional` table.
    """

    def __init__(self, program: GroundProgram, atoms: Sequence[int], *, varying: bool, worlds: bool) -> None:
        self._program, self._varying = program, varying
        self._seen = np.array([seen.atom for seen in program.evidence], np.intp)
        self._atoms = np.array(atoms, np.intp)
        rules = Rules.of(program, varying)
        self.parameters = Parameters(program.choice_table.weights.offsets)
        self._strata, self.made = self._for_worlds(rules) if worlds else self._for_sums(rules)

    @property
    def is_stratified(self) -> bool:
        return not (self._strata.literal_cycles[1] & (self._strata.rules.bodies.values < 0)).any()

    @property
    def may_have_hubs(self) -> bool:
        """Whether a rule has many conditions, or an atom on no cycle has many causes."""
        rules = self._strata.rules
        heads = rules.heads.values[(self._strata.rule_cycles == NO_CYCLE)[rules.heads.owners]]
        return bool(
            max(np.bincount(heads)[1:].max(initial=0), rules.bodies.lengths.max(initial=0)) >= MIN_SPOKES
        )

    def translate(self, monitor: Monitor, hubs: bool) -> tuple[Network, list[Condition]]:
        """The network, and the atoms' conditions. `drafts.py` says what hubs are."""
        atoms = np.concatenate([self._atoms, self.made.atoms])
        try:
            assembly = self._assemble(atoms, hubs, monitor)
        except ImpossibleEvidence:
            return _impossible(), [NEVER] * len(atoms)
        return assembly.finish(), list(map(assembly.condition, atoms.tolist()))

    def _for_sums(self, rules: Rules) -> tuple[Strata, Made]:
        rules, made = detach(rules, rules.shares_choice, watched=False)
        targets = np.concatenate([self._atoms, self._seen])
        rules, self.parameters = fold_private_facts(rules, targets, self.parameters.offsets)
        strata = stratify(rules)
        # A cycle takes only rules with one head.
        if (disjunctions := (strata.rule_cycles != NO_CYCLE) & (strata.rules.heads.lengths > 1)).any():
            strata = stratify(detach(strata.rules, disjunctions, watched=False)[0])
        return strata, made

    def _for_worlds(self, rules: Rules) -> tuple[Strata, Made]:
        strata = stratify(rules)
        is_on_cycle = strata.cycles[strata.pieces[rules.some_head]] != NO_CYCLE
        is_awkward = rules.shares_choice | is_on_cycle | (rules.some_head == NO_HEAD)
        rules, made = detach(rules, is_awkward & (rules.starts != CERTAIN), watched=True)
        return stratify(rules) if len(made.atoms) else strata, made

    def _assemble(self, atoms: Ints, hubs: bool, monitor: Monitor) -> Assembly:
        strata, evidence = self._strata, self._program.evidence
        observed = np.full(strata.rules.atom_count + 1, UNOBSERVED)
        observed[self._seen] = [seen.value for seen in evidence]
        assembly, templates = Assembly(strata.rules.atom_count), Templates()
        pieces = Pieces(strata, observed, assembly, templates, hubs)
        found = strata.cycles_by_depth()
        targets = np.concatenate([atoms, self._seen])
        cycles = (
            Cycles(strata, observed, targets, assembly, templates, hubs, self._label()) if found else None
        )
        most_values = layouts = 0
        for depth, layer in enumerate(strata.layers()):
            before = len(assembly.sizes)
            pieces.add_layer(layer)
            if (values := max(assembly.sizes[before:], default=0)) > MANY_VALUES:
                monitor.spend(VALUE_PAIR_SECONDS * values * most_values)
                most_values = values
            if (fresh := templates.layout.cache_info().currsize - layouts) > MANY_LAYOUTS:
                layouts += fresh
                # A program that has repeated so little will seldom begin to.
                monitor.spend(LAYOUT_SECONDS * fresh, ahead=3 * LAYOUT_SECONDS * layouts)
            for cycle in found.get(depth, ()):
                assert cycles
                cycles.add(cycle)
        if any((assembly.condition(seen.atom) == ALWAYS) != seen.value for seen in evidence):
            raise ImpossibleEvidence
        return assembly

    def _label(self) -> Callable[[int], Hashable]:
        @cache
        def values() -> list[Hashable]:
            weights = self._program.choice_table.exact_weights()
            return list(self.parameters.compute(weights[:, None], Rationals())[:, 0])

        return lambda start: start if self._varying else values()[start]


def _impossible() -> Network:
    """A certain fact that is seen to be false."""
    template = Conditional(Layout((), [Pattern((), (0,), True)]), (NONE,))
    return Network([1], {}, [Factors(template, np.zeros((1, 0), np.intp), np.array([[CERTAIN]]))])
