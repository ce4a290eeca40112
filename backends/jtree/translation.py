"""From a stratified ground program to a network, from the bottom up."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache

import numpy as np

from backends.jtree.assembly import Assembly
from backends.jtree.cycles import Cycles
from backends.jtree.drafts import Templates
from backends.jtree.gates import MIN_SPOKES
from backends.jtree.network import ALWAYS, NEVER, Condition, Factors, Network
from backends.jtree.pieces import Pieces
from backends.jtree.rules import CERTAIN, Made, Parameters, Rules, detach, fold_private_facts
from backends.jtree.strata import NO_CYCLE, Strata, stratify
from backends.jtree.templates import NONE, Conditional, Layout, Pattern
from backends.model import UNOBSERVED
from backends.numbers import Rationals
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints

TRANSLATION_SECONDS = 3e-6  # for a literal
MANY_VALUES, VALUE_PAIR_SECONDS = 100, 1e-8  # the masks of such variables are long integers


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
        """The network, and the atoms' conditions. `gates.py` says what hubs are."""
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
        most_values = 0
        for depth, layer in enumerate(strata.layers()):
            before = len(assembly.sizes)
            pieces.add_layer(layer)
            if (values := max(assembly.sizes[before:], default=0)) > MANY_VALUES:
                monitor.spend(VALUE_PAIR_SECONDS * values * most_values)
                most_values = values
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
