"""A ground program beside what the examples observe of it, and the rewritings that keep their likelihood.

An atom that is observed is a constant to the rules above it, which read it as an *input*. Within a cycle it
is none, since an atom that is seen to be true still needs support there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from backends.model import UNOBSERVED
from compile.graphs.components import reachable
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import dependencies, restricted
from compile.program.ground import NO_HEAD, GroundProgram, Rule
from compile.program.ragged import Ints, Mask, Ragged, distinct
from compile.program.structure import components
from plp.tasks.learning.weights import Weights

if TYPE_CHECKING:
    from backends.model import Floats

COLOURS, REFINEMENTS = 1_000_003, 3


@dataclass(frozen=True, eq=False)
class Observed:
    """Row `a` of `cells` has, in order, twice each example that observes atom `a`, plus 1 for true."""

    program: GroundProgram
    starts: Ints  # of each choice's weights
    cells: Ragged
    counts: Floats  # how often each example was seen
    origins: Ints  # for each example, the user's example that it comes from

    @property
    def always(self) -> Mask:
        """The atoms that every example observes."""
        found: Mask = self.cells.lengths == len(self.counts)
        return found

    @cached_property
    def is_input(self) -> Mask:
        """For each literal of the bodies, whether it is an input in every example."""
        found: Mask = self.always[np.abs(self.program.table.bodies.values)] & ~within_cycle(self.program)
        return found

    def values(self, atoms: Ints, examples: Ints) -> Ints:
        """What each of these examples says of its atom: 1, 0 or `UNOBSERVED`."""
        wanted = atoms.astype(np.int64) * len(self.counts) + examples
        places = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == wanted, self.cells.values[places] & 1, UNOBSERVED)

    def inputs(self, atoms: Ints, examples: Ints) -> Ints:
        """As `values`, for atoms that are `always` observed, whose cells need no search."""
        found: Ints = self.cells.values[self.cells.offsets[atoms] + examples] & 1
        return found

    @cached_property
    def _keys(self) -> Ints:
        keys: Ints = self.cells.owners.astype(np.int64) * len(self.counts) + (self.cells.values >> 1)
        return keys

    @cached_property
    def _input_literals(self) -> Ragged:
        return self.program.table.bodies.keep(self.is_input)

    def may_apply(self, rules: Ints, examples: Ints) -> Mask:
        """Whether each rule's inputs hold in its example. Most rules of a table fail at their first."""
        inputs, position = self._input_literals, 0
        holds, pending = np.ones(len(rules), bool), np.flatnonzero(inputs.lengths[rules])
        while len(pending):
            literals = inputs.values[inputs.offsets[rules[pending]] + position]
            holds[pending] = self.inputs(np.abs(literals), examples[pending]) == (literals > 0)
            position += 1
            pending = pending[holds[pending] & (inputs.lengths[rules[pending]] > position)]
        return holds


def within_cycle(program: GroundProgram) -> Mask:
    """For each literal of the bodies, whether its atom depends on its rule."""
    graph, bodies = dependencies(program), program.table.bodies
    if not graph.on_cycle.any():
        return np.zeros(len(bodies.values), bool)
    found: Mask = (
        graph.components[bodies.owners + graph.first_rule] == graph.components[np.abs(bodies.values)]
    )
    return found


def settled(data: Observed, weights: Weights, known: Ints | None = None) -> Observed:
    """Without the rules and literals that `known` values decide: by default, those of all the examples."""
    if known is None:
        true = data.cells.count(data.cells.values & 1 == 1)
        known = np.where(data.always & (true % len(data.counts) == 0), true > 0, UNOBSERVED)
    program = data.program
    while (fails := _failing(program, known)).any():
        program = replace(program, rules=program.table.take(np.flatnonzero(~fails)))
    bodies = program.table.bodies
    is_open = (known[np.abs(bodies.values)] == UNOBSERVED) | within_cycle(program)
    program = replace(program, rules=replace(program.table, bodies=bodies.keep(is_open)))
    program = replace(program, rules=restricted(program, np.flatnonzero(data.cells.lengths)))
    return _with_causes_apart(
        _with_causes_pooled(replace(data, program=program), known != 0, weights), known == 0
    )


def _failing(program: GroundProgram, known: Ints) -> Mask:
    """The rules that cannot apply. A false atom supports nothing even within a cycle without negation."""
    bodies = program.table.bodies
    fails = known[np.abs(bodies.values)] == (bodies.values < 0)
    if fails.any() and (inner := within_cycle(program)).any():
        cycles = dependencies(program).components[np.abs(bodies.values)]
        fails &= ~(inner & np.isin(cycles, cycles[inner & (bodies.values < 0)]))
    found: Mask = bodies.count(fails) > 0
    return found


def _causes(table: RuleTable, effects: Mask, allowed: Mask) -> tuple[Ints, Ints]:
    """Those `allowed` rules that have one head, and their heads, where one of the `effects` has several."""
    rules = np.flatnonzero(allowed & (table.heads.lengths == 1))
    heads = table.heads.values[table.heads.offsets[rules]]
    several = effects[heads] & (np.bincount(heads, minlength=1)[heads] > 1)
    return rules[several], heads[several]


def _with_causes_pooled(data: Observed, possible: Mask, weights: Weights) -> Observed:
    """The plain causes of each atom that may be true become one."""
    table = data.program.table
    is_own = np.bincount(table.choices + 1, minlength=len(data.starts) + 1) == 1
    is_own &= np.concatenate([[False], data.starts < weights.first_pool])
    rules, heads = _causes(table, possible, is_own[table.choices + 1] & (table.bodies.lengths == 0))
    if not len(rules):
        return data
    order = np.lexsort((starts := data.starts[table.choices[rules]], heads))
    _, first, pools = np.unique(heads[order], return_index=True, return_inverse=True)
    kept, changed = rules[order[first]], data.starts.copy()
    changed[table.choices[kept]] = weights.pooled(Ragged.grouped(pools, starts[order], len(kept)).tuples())
    stays = np.ones(len(table), bool)
    stays[rules], stays[kept] = False, True
    return replace(
        data, program=replace(data.program, rules=table.take(np.flatnonzero(stays))), starts=changed
    )


def _with_causes_apart(data: Observed, false: Mask) -> Observed:
    """Each cause of a false atom has failed, so it gets a false atom of its own, unless it is on a cycle."""
    table, count = data.program.table, data.program.atom_count
    is_free = (table.choices != NO_CHOICE) & (table.bodies.count(within_cycle(data.program)) == 0)
    rules, atoms = _causes(table, false, is_free)
    heads = table.heads.values.copy()
    heads[table.heads.offsets[rules]] = count + 1 + np.arange(len(rules))
    table = replace(table, heads=table.heads.with_values(heads))
    program = replace(data.program, atom_count=count + len(rules), rules=table)
    return replace(
        data, program=program, cells=data.cells.take(np.concatenate([np.arange(count + 1), atoms]))
    )


def sorted_by_form(data: Observed) -> Observed:
    """Renumbered by colour refinement, so that parts which differ only in their order mostly become equal."""
    table, span = data.program.table, data.program.atom_count + 1
    heads, bodies, goals = table.heads, table.bodies, np.abs(table.bodies.values)

    def mixed(*colours: Ints | Floats | Mask) -> Ints:
        return reduce(lambda a, b: (31 * a * a + 17 * b.astype(np.int64)) % COLOURS, colours, np.ones(1, int))

    def totals(owners: Ints, colours: Ints, count: int) -> Floats:
        return np.asarray(np.bincount(owners, colours * colours % COLOURS, count))

    def of_rules(atoms: Ints) -> Ints:
        read = totals(bodies.owners, 2 * atoms[goals] + (bodies.values < 0), len(table))
        return mixed(table.choices == NO_CHOICE, read, totals(heads.owners, atoms[heads.values], len(table)))

    atoms = mixed(data.cells.lengths > 0)
    for _ in range(REFINEMENTS):
        rules = of_rules(atoms)
        atoms = mixed(
            atoms, totals(heads.values, rules[heads.owners], span), totals(goals, rules[bodies.owners], span)
        )
    rules, atoms[NO_HEAD] = of_rules(atoms), -1
    numbers = np.argsort(order := np.argsort(atoms, kind="stable")).astype(np.int32)
    heads = heads.with_values(numbers[heads.values])
    bodies = bodies.with_values(numbers[goals] * np.sign(bodies.values))
    # Rules that are alike follow their atoms, and choices follow their rules.
    places = [np.bincount(own.owners, np.abs(own.values), len(table)) for own in (bodies, heads)]
    table = replace(table, heads=heads, bodies=bodies).take(np.lexsort((*places, rules)))
    is_chosen = table.choices != NO_CHOICE
    choices, first, kinds = np.unique(table.choices[is_chosen], return_index=True, return_inverse=True)
    table.choices[is_chosen] = np.argsort(by_rule := np.argsort(first))[kinds]
    program = GroundProgram(span - 1, {}, table, ())
    return replace(data, program=program, starts=data.starts[choices[by_rule]], cells=data.cells.take(order))


@dataclass(frozen=True, eq=False)
class Cases:
    """Some observations that are to be explained together, for each case. The example's others are given."""

    atoms: Ragged
    examples: Ints
    counts: Floats


def unrolled(data: Observed, cases: Cases, weights: Weights, max_rules: float) -> Observed | None:
    """Each case as an example with its own copy of what it needs. None if that reads over `max_rules`.

    All that an example observes is then known, so the copies settle far more than the program did.
    """
    table, span = data.program.table, data.program.atom_count + 1
    roots = cases.atoms.owners.astype(np.int64) * span + cases.atoms.values
    if (needed := _needed(data, roots, cases.examples, max_rules)) is None:
        return None
    own, owners, rules = needed
    copies = table.take(rules)
    heads = owners[copies.heads.owners] * span + copies.heads.values
    goals = owners[copies.bodies.owners] * span + np.abs(copies.bodies.values)
    keys = distinct(np.concatenate([[NO_HEAD], own, goals]))
    is_chosen = copies.choices != NO_CHOICE
    choices = owners[is_chosen] * len(data.starts) + copies.choices[is_chosen]
    choices, copies.choices[is_chosen] = np.unique(choices, return_inverse=True)
    heads = np.where(np.isin(heads, own), np.searchsorted(keys, heads), NO_HEAD).astype(np.int32)
    goals = np.searchsorted(keys, goals).astype(np.int32) * np.sign(copies.bodies.values)
    copies = replace(copies, heads=copies.heads.with_values(heads), bodies=copies.bodies.with_values(goals))
    known = data.values(keys % span, cases.examples[keys // span])
    atoms = np.searchsorted(keys, roots)
    copied = Observed(
        GroundProgram(len(keys) - 1, {}, copies, ()),
        data.starts[choices % max(len(data.starts), 1)],
        Ragged.grouped(atoms, 2 * cases.atoms.owners + known[atoms], len(keys)),
        cases.counts,
        data.origins[cases.examples],
    )
    return settled(copied, weights, known)


def _needed(data: Observed, roots: Ints, examples: Ints, max_rules: float) -> tuple[Ints, Ints, Ints] | None:
    """What the roots need, down to the observed atoms: those above, and the cases and numbers of the rules.

    A root, and each atom that is found, is the number of its case times the span of atoms, plus its atom.
    """
    table, graph = data.program.table, dependencies(data.program)
    span, frontier, seen = graph.first_rule, roots, set[int]()
    atoms, copies = [], []
    while len(frontier):
        atoms.append(frontier)
        if (max_rules := max_rules - graph.edges.lengths[frontier % span].sum()) < 0:
            return None
        deriving = graph.edges.take(frontier % span)
        cases, rules = (frontier // span)[deriving.owners], deriving.values - graph.first_rule
        applies = data.may_apply(rules, examples[cases])
        cases, rules = cases[applies], rules[applies]
        copies.append(cases * len(table) + rules)
        bodies = table.bodies.take(rules)
        goals = distinct(cases[bodies.owners] * span + np.abs(bodies.values))
        hidden = goals[data.values(goals % span, examples[goals // span]) == UNOBSERVED]
        seen.update(new := [key for key in hidden.tolist() if key not in seen])
        frontier = np.array(new, np.int64)
    return np.concatenate(atoms), *np.divmod(distinct(np.concatenate(copies)), max(len(table), 1))


def with_implied(data: Observed) -> Observed:
    """With observations that the examples imply, which change no likelihood and make more atoms inputs.

    Data about a variable with several values names the one that holds, as in `sky(rain)`. That the others are
    false follows if, in each example, only one of the disjunctions that define them can apply.
    """
    cells, count = data.cells, len(data.counts)
    if data.program.table.heads.lengths.max(initial=0) < 2:
        return data
    known = {atom: cells[atom] & 1 == 1 for atom in np.flatnonzero(data.always).tolist()}
    added: dict[int, Ints] = {}
    for values, rules in _variables(data.program):
        if cells.lengths[values].sum() < count:
            continue
        true = {atom: _true(cells[atom], count) for atom in values}
        if np.any(list(true.values()), axis=0).all() and _exclude_each_other(rules, known, count):
            known |= true
            added |= {atom: 2 * np.arange(count) + true[atom] for atom in values}
    if not added:
        return data
    rows = np.arange(len(cells))
    rows[list(added)] = len(cells) + np.arange(len(added))
    cells = Ragged.concatenate([cells, Ragged.from_matrix(np.array(list(added.values())))])
    return replace(data, cells=cells.take(rows))


def _variables(program: GroundProgram) -> Iterator[tuple[list[int], list[Rule]]]:
    """The sets of atoms that disjunctions join, each with its rules, from the bottom up."""
    definitions, seen = program.definitions, set[int]()

    def siblings(atom: int) -> list[int]:
        return [head for rule in definitions.get(atom, ()) for head in rule.heads if head]

    for atom in (atom for component in components(program) for atom in component):
        if atom not in seen and len(values := reachable([atom], siblings)) > 1:
            seen.update(values)
            yield values, list({id(rule): rule for value in values for rule in definitions[value]}.values())


def _true(cells: Ints, count: int) -> Mask:
    true = np.zeros(count, bool)
    true[cells >> 1] = cells & 1
    return true


def _exclude_each_other(rules: Sequence[Rule], known: dict[int, Mask], count: int) -> bool:
    """Whether in every example the `known` atoms make the body of all but one of the rules false."""
    taken = np.zeros(count, bool)
    for rule in rules:
        possible = np.ones(count, bool)
        for literal in rule.body:
            if abs(literal) in known:
                possible &= known[abs(literal)] == (literal > 0)
        if (taken & possible).any():
            return False
        taken |= possible
    return True
