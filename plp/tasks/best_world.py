"""The most probable world, given the evidence: MPE."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import prod

import numpy as np

from backends import planner
from backends.model import UNMADE, Request
from backends.sample.worlds import Worlds
from compile.digits import printable
from compile.monitor import Monitor
from compile.passes.simplify import without_repeats
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.ground import NO_HEAD, GroundProgram, Rule
from compile.program.ragged import Ints
from compile.program.structure import restrict
from plp.language.asking import ask_everything
from plp.language.program import EVIDENCE, QUERY, Program
from plp.tasks.disjunctions import Disjunctions
from plp.tasks.labels import Labels
from plp.tasks.precision import from_logarithm
from plp.tasks.preparing import (
    Job,
    ground_choices,
    has_clause,
    naming_conflicts,
    require_float_weights,
    require_stratified,
)
from plp.tasks.results import Assignment


def most_probable_world(job: Job, monitor: Monitor) -> Assignment:
    """The best outcomes of the choices that the questions depend on, or of all if there is no question."""
    is_asked = has_clause(job.program, QUERY, *EVIDENCE)
    asking = job if is_asked else replace(job, program=ask_everything(job.program))
    whole = ground_choices(asking, monitor)
    # A rule that was reached twice would pass for two that share a choice, which cost much more.
    program = restrict(replace(whole, rules=without_repeats(whole.table)), whole.targets)
    require_stratified(program, "mpe")
    require_float_weights(program)
    with naming_conflicts(program):
        log, outcomes, *_ = planner.maximise(Request(program, maximised="choices"), monitor, job.backend)
    with monitor.stage("describe"):
        heads = _heads(whole, program, outcomes, job.program)
        values = _truth(whole, outcomes, [*heads, *(query.atom for query in program.queries)])
        world = {name: values(atom) for atom, name in heads.items()}
        world |= {query.name: values(query.atom) for query in program.queries if is_asked}
    probability = printable(_exact_probability(program, outcomes)) if job.exact else from_logarithm(log)
    return Assignment(probability, min(float(log), 0.0), world)


def _truth(program: GroundProgram, outcomes: Ints, atoms: list[int]) -> Callable[[int], bool]:
    """Whether each of these atoms holds. The outcomes pick some, and certain rules derive the others."""
    table = program.table
    picked, certain = set(_picked(program, outcomes).tolist()), table.choices == NO_CHOICE
    if not certain.any():
        return picked.__contains__
    rules = list(table.take(np.flatnonzero(certain)))
    read = picked.intersection(abs(literal) for rule in rules for literal in rule.body)
    rules += [Rule((atom,), ()) for atom in read]
    derived = replace(program, rules=rules)
    true = Worlds(derived, 1, lambda _, __: 0).solve(atom for atom in atoms if atom in derived.definitions)
    return lambda atom: atom in picked or bool(true.get(atom))


def _picked(program: GroundProgram, outcomes: Ints) -> Ints:
    heads, choices = program.table.heads, program.table.choices
    return heads.values[np.flatnonzero(heads.positions == np.append(outcomes, UNMADE)[choices[heads.owners]])]


def _heads(whole: GroundProgram, needed: GroundProgram, outcomes: Ints, source: Program) -> dict[int, str]:
    """The heads of the choices, less those whose truth may rest on rules that were not grounded."""
    table, names, labels = _in_source_order(whole.table), whole.names, Labels(whole)
    settled = {*needed.table.heads.values.tolist(), *_picked(whole, outcomes).tolist()}
    is_only_source, found = cache(Disjunctions(source).is_only_source), {}
    is_chosen = (table.choices[table.heads.owners] != NO_CHOICE) & (table.heads.values != NO_HEAD)
    for atom, row in zip(
        table.heads.values[is_chosen].tolist(), table.heads.owners[is_chosen].tolist(), strict=True
    ):
        if atom in found or not (atom in settled or is_only_source(table.locations[table.places[row]])):
            continue
        if name := names.get(atom):
            found[atom] = name
        elif wrapper := labels.wrapper(atom):
            found[abs(wrapper)] = names[abs(wrapper)]
    return found


def _in_source_order(table: RuleTable) -> RuleTable:
    places, rows = np.unique(table.places, return_inverse=True)
    starts = np.array([location.start if (location := table.locations[p]) else 0 for p in places.tolist()])
    return table.take(np.argsort(starts[rows], kind="stable"))


def _exact_probability(program: GroundProgram, outcomes: Ints) -> Fraction:
    made = (outcomes != UNMADE).nonzero()[0]
    columns = program.choice_table.weights.offsets[made] + outcomes[made]
    return prod(program.choice_table.exact_weights()[columns].tolist(), start=Fraction(1))
