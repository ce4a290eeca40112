"""Takes formulas apart into gates, in rounds. Each round makes one step on every formula that is left.

The first of these steps that applies is taken. Only the last two can make a formula grow.

1. Terms that are independent of the others become a disjunction, and each part goes on to step 2.
2. A factor of every term is taken out.
3. A variable that every term reads is decided.
4. A formula that was met before takes that one's gate.
5. A product of two formulas is split.
6. A variable is decided, if it is independent of the formula's other goals.
7. The highest of some goals that may depend on each other is replaced by its definition.

A budget keeps a hard atom from starving the easy ones, or delaying a refusal.
Its unit is one literal in one round. Every atom may take a fixed multiple of its own size. Beyond that it
borrows from a common credit, of which each borrower gets an equal share. Queries with listed supports earn
credit when they succeed: there may be any number of them, each a little tangled, and no other method would
be quicker. The others only use it up, since a tangle that runs deep is better left to those methods.

Atoms go in batches from the bottom up. The first batch is small, so a program that does not suit the method
shows it early: an atom that fails dooms all that read it, and what only those need is left alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backends.independence import splits
from backends.independence.arrays import best, flagged, greatest, ranked, stable_order, uniform
from backends.independence.definitions import Definitions
from backends.independence.formulas import COMPOUND, Costs, Formulas
from backends.independence.gates import Gates
from backends.independence.splits import Blocks
from backends.independence.supports import Supports
from backends.independence.variables import Variables
from compile.monitor import Monitor
from compile.program import searches
from compile.program.ragged import Ints, Mask, Ragged, distinct, paired, run_starts

LITERAL_SECONDS = 3e-7
ROUND = 4_000  # what a round takes, however little is in it
FREE_ROUNDS = 12


class Budget:
    """The accounts of one batch of atoms, which are numbered from 0."""

    def __init__(self, credit: float, allowed: Costs, can_earn: Mask, monitor: Monitor) -> None:
        self._credit, self._can_earn, self._monitor = credit, can_earn, monitor
        self._allowed, self._spent = allowed, np.zeros(len(allowed))
        self._active, self._rounds = np.arange(len(allowed)), 0
        self.failed = np.zeros(len(allowed), bool)

    def start_round(self, atoms: Ints) -> None:
        """These are the atoms that the round works for, with repeats."""
        self._active, self._rounds = np.flatnonzero(np.bincount(atoms)), self._rounds + 1
        self._monitor.spend(LITERAL_SECONDS * ROUND)
        if self._rounds > FREE_ROUNDS:
            self._spent[self._active] += ROUND / len(self._active)

    def afford(self, atoms: Ints, costs: Costs) -> Mask:
        """Charge each cost to its atom. The result says which were met. An atom that cannot pay fails."""
        active = self._active[~self.failed[self._active]]
        wanted = np.bincount(atoms, costs, len(self._spent))[active]
        debts = self._spent[active] + wanted - self._allowed[active]
        fails = debts > max(self._credit, 0) / (2 * max(int((debts > 0).sum()), 1))
        self._credit -= (debts - wanted)[fails].clip(0).sum()
        self._spent[active[~fails]] += wanted[~fails]
        self.failed[active[fails]] = True
        self._monitor.spend(LITERAL_SECONDS * float(wanted[~fails].sum()))
        return ~self.failed[atoms]

    def credit_left(self) -> float:
        debts = (self._spent - self._allowed).clip(0)[~self.failed & ~self._can_earn]
        return float(self._credit + 2 * self._spent[~self.failed & self._can_earn].sum() - debts.sum())


VALUE_COST = 0.2  # of a value that a decision only lists, beside a literal's 1
PURE_FIRST = 1.001  # of two blocks that are read as much, one that can be decided is taken


class Tasks(NamedTuple):
    """Formulas that need a gate."""

    formulas: Formulas
    outputs: Ints  # the literal that each defines
    payers: Ints  # the account of the budget that each is charged to

    @classmethod
    def concatenate(cls, parts: Sequence[Tasks]) -> Tasks:
        formulas, outputs, payers = zip(*parts, strict=True)
        return cls(Formulas.concatenate(formulas), np.concatenate(outputs), np.concatenate(payers))

    def select(self, wanted: Mask) -> Tasks:
        return Tasks(self.formulas.select(wanted), self.outputs[wanted], self.payers[wanted])


class Decomposition:
    def __init__(self, definitions: Definitions, supports: Supports) -> None:
        self.gates = Gates(definitions)
        self._definitions, self._supports = definitions, supports
        self._variables = Variables(definitions, supports.heights)
        self._known: dict[bytes, int] = {}
        self._any_value: dict[int, int] = {}  # by variable
        self._has_gate = np.zeros(len(definitions.terms), bool)
        self._pending: list[Tasks] = []
        self._helpers: list[tuple[Formulas, Ints]] = []

    def run(self, formulas: Formulas, outputs: Ints, budget: Budget) -> None:
        """Give each output a gate for its formula, unless its account in the budget fails."""
        self._budget = budget
        self._define(Tasks(formulas, outputs, np.arange(formulas.count)))
        while self._pending:
            tasks, self._pending = Tasks.concatenate(self._pending), []
            budget.start_round(tasks.payers)
            tasks = tasks.select(budget.afford(tasks.payers, self._supports.costs(tasks.formulas)))
            if tasks.formulas.count:
                self._round(tasks)

    def helpers(self) -> Iterator[tuple[Formulas, Ints]]:
        """Formulas that are no atom's, and whose outputs the gates so far read. They too must be `run`."""
        while self._helpers:
            (formulas, outputs), self._helpers = zip(*self._helpers, strict=True), []
            yield Formulas.concatenate(formulas), np.concatenate(outputs)

    def _round(self, tasks: Tasks) -> None:
        blocks, wholes = self._blocks(tasks.formulas).parts()
        outputs = tasks.outputs[wholes]
        is_part = np.bincount(wholes)[wholes] > 1
        outputs[is_part] = self.gates.new(int(is_part.sum()))
        self.gates.conjoin(tasks.outputs[wholes[is_part]] ^ 1, outputs[is_part] ^ 1)
        tasks = Tasks(blocks.formulas, outputs, tasks.payers[wholes])
        for step in self._take_common_factors, self._decide_throughout:
            left = ~step(tasks, blocks)
            if not left.any():
                return
            blocks = blocks.select(left)
            tasks = Tasks(blocks.formulas, tasks.outputs[left], tasks.payers[left])
        tasks = self._unknown(tasks)
        blocks = self._blocks(tasks.formulas)
        left = ~self._factor(tasks, splits.products(blocks))
        if left.any():
            self._untangle(tasks.select(left), blocks.select(left))

    def _blocks(self, formulas: Formulas) -> Blocks:
        return Blocks.of(formulas, self._supports, self._definitions.units)

    def _define(self, tasks: Tasks) -> None:
        literals = tasks.formulas.as_literals()
        is_plain = literals != COMPOUND
        self.gates.conjoin(tasks.outputs[is_plain], literals[is_plain])
        if not is_plain.all():
            self._pending.append(tasks.select(~is_plain))

    def _literals(self, formulas: Formulas, payers: Ints) -> Ints:
        """A literal for each formula. Those that are new get their gates in a later round."""
        literals = formulas.as_literals()
        if (is_new := literals == COMPOUND).any():
            literals[is_new] = self.gates.new(int(is_new.sum()))
            self._pending.append(Tasks(formulas, literals, payers).select(is_new))
        return literals

    def _take_common_factors(self, tasks: Tasks, blocks: Blocks) -> Mask:
        return self._factor(tasks, splits.common_factors(blocks))

    def _factor(self, tasks: Tasks, split: splits.Factors) -> Mask:
        inputs = self._literals(split.factors, tasks.payers[split.wholes])
        self.gates.conjoin(tasks.outputs[split.wholes], inputs)
        return split.is_split

    def _decide_throughout(self, tasks: Tasks, blocks: Blocks) -> Mask:
        count, nodes = tasks.formulas.count, blocks.literals >> 1
        is_widespread = np.bincount(blocks.of_values) >= tasks.formulas.term_counts[blocks.owners]
        is_fit = is_widespread & self._are_pure(blocks)
        is_stuck = ~flagged(blocks.owners[is_fit], count)[blocks.slot_owners]
        if is_stuck.any():
            self._variables.seek(self._supports.heights[nodes[is_stuck]].max())
            is_fit = is_widespread & self._are_pure(blocks)
        # A choice is preferred to a variable of atoms, whose last value takes a formula of its own.
        is_basic = blocks.all(self._supports.heights[nodes] == 0)
        pivots = best(blocks.owners, is_fit * (1 + is_basic), count)
        self._decide(tasks, blocks, pivots, is_fit[pivots])
        return is_fit[pivots]

    def _are_pure(self, blocks: Blocks) -> Mask:
        """Whether each block is one variable."""
        return uniform(blocks.of_slots, self._variables.of[blocks.literals >> 1], len(blocks))

    def _unknown(self, tasks: Tasks) -> Tasks:
        """The tasks whose formulas were not met before."""
        formulas = tasks.formulas.canonical()
        firsts = map(self._known.setdefault, formulas.spellings(), tasks.outputs.tolist())
        outputs = np.fromiter(firsts, np.int64, formulas.count)
        is_known = outputs != tasks.outputs
        self.gates.conjoin(tasks.outputs[is_known], outputs[is_known])
        return tasks._replace(formulas=formulas).select(~is_known)

    def _untangle(self, tasks: Tasks, blocks: Blocks) -> None:
        """Work on the block that is read the most. Short terms count for more, since they settle things."""
        terms, is_pure = tasks.formulas.terms, self._are_pure(blocks)
        shares = np.where(blocks.in_every_term[blocks.slots], 0, 1 / terms.lengths[terms.owners] ** 2)
        scores = np.bincount(blocks.of_values, shares) * np.where(is_pure, PURE_FIRST, 1)
        pivots = best(blocks.owners, scores, tasks.formulas.count)
        self._decide(tasks, blocks, pivots, is_pure[pivots])
        if (is_tangled := ~is_pure[pivots]).any():
            in_pivot = blocks.of_values == pivots[tasks.formulas.readers]
            self._unfold(tasks.select(is_tangled), in_pivot[is_tangled[tasks.formulas.readers]])

    def _decide(self, tasks: Tasks, blocks: Blocks, pivots: Ints, wanted: Mask) -> None:
        """Expand the wanted formulas on their pivots, which are pure blocks."""
        if not wanted.any():
            return
        marked = blocks.of_values == pivots[tasks.formulas.readers]
        variables = greatest(blocks.of_slots, self._variables.of[blocks.literals >> 1], len(blocks))[pivots]
        costs = splits.expansion_costs(tasks.formulas, marked, blocks.sizes[pivots] + 1)
        has_others = wanted & (variables >= self._variables.first) & (blocks.sizes[pivots] > 1)
        costs[has_others] += VALUE_COST * self._variables.sizes(variables[has_others])
        wanted = wanted & self._budget.afford(tasks.payers, costs * wanted)
        tasks, marked = tasks.select(wanted), marked[wanted[tasks.formulas.readers]]
        values, branches = splits.expand(tasks.formulas, marked)
        literals = self._literals(branches, tasks.payers.repeat(values.lengths + 1))
        cases = literals[np.arange(len(values.values)) + values.owners]
        self.gates.decide(tasks.outputs[values.owners], 2 * values.values, cases)
        owners, conditions = self._other_values(values, variables[wanted])
        defaults = literals[values.offsets[1:] + np.arange(len(values))]
        self.gates.decide(tasks.outputs[owners], conditions, defaults[owners])

    def _other_values(self, values: Ragged, variables: Ints) -> tuple[Ints, Ints]:
        """Exclusive literals that together say that no node of a row holds: their rows, and the literals."""
        single, several = np.flatnonzero(values.lengths == 1), np.flatnonzero(values.lengths > 1)
        every = self._variables.values(variables[several])
        read, keys = paired(values.owners, values.values), paired(several[every.owners], every.values)
        is_other = read[np.searchsorted(read, keys).clip(max=len(read) - 1)] != keys
        derived = several[variables[several] >= self._variables.first_derived]
        others = [
            2 * values.values[values.offsets[single]] + 1,
            2 * every.values[is_other],
            self._has_value(variables[derived]) ^ 1,
        ]
        return np.concatenate([single, several[every.owners[is_other]], derived]), np.concatenate(others)

    def _has_value(self, variables: Ints) -> Ints:
        """For variables of atoms, the literals that say that one of those atoms holds."""
        kinds, which = ranked(variables)
        if new := [kind for kind in kinds.tolist() if kind not in self._any_value]:
            values, outputs = self._variables.values(np.array(new)), self.gates.new(len(new))
            formulas = self._definitions.formulas(values.values)
            self._helpers.append(
                (Formulas(len(new), values.owners[formulas.owners], formulas.terms), outputs)
            )
            self._any_value.update(zip(new, outputs.tolist(), strict=True))
        return np.array([self._any_value[kind] for kind in kinds.tolist()], np.int64)[which]

    def _unfold(self, tasks: Tasks, candidates: Mask) -> None:
        formulas, terms = tasks.formulas, tasks.formulas.terms
        heights = np.where(candidates, self._supports.heights[terms.values >> 1], 0)
        places = np.flatnonzero(
            heights == greatest(formulas.readers, heights, formulas.count)[formulas.readers]
        )
        places = places[run_starts(terms.owners[places])]
        literals, which = ranked(terms.values[places])
        meanings = self._definitions.expansions(literals)
        unfolding = splits.Unfolding(formulas, flagged(places, len(terms.values)), meanings, which)
        wanted = self._budget.afford(tasks.payers, unfolding.costs())
        unfolded = self._definitions.consistent(unfolding.result(wanted))
        self._need_terms(unfolded.terms.values >> 1)
        self._define(Tasks(unfolded, tasks.outputs[wanted], tasks.payers[wanted]))

    def _need_terms(self, nodes: Ints) -> None:
        first = self._definitions.first_term
        rows = distinct(nodes[nodes >= first] - first)
        if len(rows := rows[~self._has_gate[rows]]):
            self._has_gate[rows] = True
            self._helpers.append(
                (Formulas.conjunctions(self._definitions.terms.take(rows)), 2 * (first + rows))
            )


FIRST_BATCH, LARGEST_BATCH = 4_000, 120_000  # goals; the arrays of a batch should stay in the cache
GROWTH, COMPARISONS = 10, 2  # how often an atom may work on its literals, and on their supports
LISTED_SHARE = 0.4  # of the credit, as entries in the lists of supports


def search(definitions: Definitions, wanted: Ints, required: Ints, credit: float, monitor: Monitor) -> Gates:
    """Gates for as many of the wanted nodes as can be had. If a required node fails, none is of use."""
    is_doomed = definitions.levels == searches.UNREACHED
    atoms = np.flatnonzero(_needed(definitions, wanted, required, is_doomed))
    if not len(atoms):
        return Gates(definitions)
    atoms = atoms[stable_order(definitions.levels[atoms])]
    work, size, total = _Work(definitions, wanted, credit, monitor), FIRST_BATCH, len(atoms)
    while len(atoms):
        count = max(int(np.searchsorted(definitions.goals.lengths[atoms[:size]].cumsum(), size)), 1)
        batch, atoms, size = atoms[:count], atoms[count:], min(2 * size, LARGEST_BATCH)
        failed = batch[work.solve(batch)]
        if work.credit < 0 and 2 * len(failed) > len(batch) > 1:
            break
        if len(failed) and len(atoms) and definitions.readers.lengths[failed].any():
            is_doomed |= searches.reachable(definitions.readers, failed)
            atoms = atoms[_needed(definitions, wanted, required, is_doomed)[atoms]]
        monitor.progress(total - len(atoms), total)
    return work.decomposition.gates


def _needed(definitions: Definitions, wanted: Ints, required: Ints, is_doomed: Mask) -> Mask:
    """The atoms beneath the nodes that are still of use."""
    if is_doomed[required].any() or (len(wanted) and is_doomed[wanted].all()):
        return np.zeros_like(is_doomed)
    needed = searches.reachable(definitions.goals, np.append(wanted[~is_doomed[wanted]], required))
    needed[: definitions.first_atom] = False
    return needed


class _Work:
    def __init__(self, definitions: Definitions, wanted: Ints, credit: float, monitor: Monitor) -> None:
        self._monitor = monitor
        self._definitions, self._is_wanted = definitions, flagged(wanted, definitions.first_term)
        self._supports, self.credit = Supports(definitions, LISTED_SHARE * credit), credit
        self.decomposition = Decomposition(definitions, self._supports)

    def solve(self, atoms: Ints) -> Mask:
        """The result says which of the atoms failed."""
        formulas = self._definitions.formulas(atoms)
        failed = self._run(formulas, 2 * atoms, self._is_wanted[atoms] & self._supports.are_shallow(formulas))
        for formulas, outputs in self.decomposition.helpers():
            self._run(formulas, outputs, np.zeros(formulas.count, bool))
        return failed

    def _run(self, formulas: Formulas, outputs: Ints, can_earn: Mask) -> Mask:
        allowed = GROWTH * formulas.total(formulas.terms.lengths) + COMPARISONS * self._supports.costs(
            formulas
        )
        budget = Budget(self.credit, allowed, can_earn, self._monitor)
        self.decomposition.run(formulas, outputs, budget)
        self.credit = budget.credit_left()
        return budget.failed
