"""The whole path from a program and its examples to the learned parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from backends.protocol import Settings
from compile.collector import no_collection
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.ground import GroundProgram, Observation, Rule
from compile.program.ragged import Ints, Mask, Ragged, distinct
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asp.program import AnswerSetProgram
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY, Program, query_clause
from plp.language.terms import Term, indicator, is_ground, variables
from plp.language.unification import substitute
from plp.tasks.learning.examples import Examples
from plp.tasks.learning.expectation import Compiler, Counter
from plp.tasks.learning.fitting import Found, search
from plp.tasks.learning.observed import Observed, within_cycle
from plp.tasks.learning.parameters import (
    Family,
    Learnable,
    Space,
    family_of,
    find_learnables,
    is_learnable,
    with_stand_ins,
)
from plp.tasks.learning.reading import States, read_examples
from plp.tasks.learning.results import Learned, LearnedParameter, LearningOptions
from plp.tasks.learning.weights import Weights
from plp.tasks.learning.writing import Instance, filled_program, filled_text, instances
from plp.tasks.solving import explain_impossible

DIGITS = 12
MAX_LISTED = 5
APPROXIMATIONS = {
    "joint": "To fit an approximation, --objective marginal takes each observation by itself, and\n"
    "--objective local takes each with the others as facts.",
    "marginal": "--objective local takes each observation with the others as facts, which needs less.",
    "local": "Fewer rules, or more of the atoms observed, may bring it within reach.",
}


def learn(
    program: Program,
    sources: Sequence[object],
    grounding: GroundingOptions,
    options: LearningOptions,
    monitor: Monitor,
    states: States | None = None,
) -> Learned:
    """Fit the program's labels `t(...)` to the examples in `sources`, which may name a network's `states`."""
    grounding = replace(grounding, one_model=True)
    if not (learnables := find_learnables(program)):
        monitor.warn("no probability is to be learned\nWrite t(_) in place of one, as in t(_)::rain.")
    else:  # a subquery's value would have to change as the parameters do
        grounding = replace(grounding, subqueries=None)
    stated = program.questions(*EVIDENCE) if isinstance(program, AnswerSetProgram) else []
    if own := stated or program.facts_and_rules(*EVIDENCE):
        monitor.warn("the program's own evidence plays no part in learning", own[0].location)
    model = with_stand_ins(program, learnables).without(QUERY, *EVIDENCE)
    with no_collection():
        examples = read_examples(sources, model, options, states or {}, monitor)
        grounded = _ground(model, examples, options.closed_world, grounding, monitor)
    if examples.target is not None:
        _complete_world(examples, grounded, bool(learnables) and not options.closed_world, monitor)
        if options.objective == "local":
            grounded = _recursing_through_rows(grounded, examples)
    with monitor.stage("learn: compile") as details:
        families, space, weights, starts = _parameters(grounded, learnables)
        counts = np.array(examples.counts)
        data = Observed(grounded, starts, _by_atom(examples, grounded), counts, np.arange(len(counts)))
        advice = APPROXIMATIONS[options.objective]
        try:
            batches = Compiler(weights, options.backend, monitor, advice).batches(data, options.objective)
        except LimitError as error:
            cause = error.message.partition("\n")[0]
            raise LimitError(f"{cause}\n{advice}") from None
        details.update(shapes=len(batches), rows=sum(len(batch.rows.uses) for batch in batches))
    found = search(
        space, Counter(batches, weights), partial(_impossible, examples, grounded), options, monitor
    )
    parameters = tuple(_reported(families, space, found))
    _warn(parameters, found, monitor)
    filled = _filled(learnables, families, space.stated.with_values(found.values))
    changed = dict.fromkeys(learnable.clause.location.source for learnable in learnables)
    return Learned(
        _rounded(min(found.expectation.log_likelihood, 0)),
        found.fit.iterations,
        found.fit.converged,
        parameters,
        filled_program(program, filled),
        tuple((source.name, filled_text(source, filled)) for source in changed),
        options.objective,
    )


def _ground(
    model: Program, examples: Examples, closed_world: bool, options: GroundingOptions, monitor: Monitor
) -> GroundProgram:
    """Grounded once. Its queries are the examples' columns, and then the other atoms of a closed world."""
    pairs = zip(examples.columns, examples.mentions, strict=True)
    asked = [query_clause(atom, mention) for atom, mention in pairs]
    if closed_world and examples.target is not None:
        asked.append(query_clause(examples.target, examples.places[0][1]))
    grounded = ground(model + Program(tuple(asked)), options, monitor)
    # Two columns may disagree, so each needs an atom of its own.
    queries, taken, aliases = list(grounded.queries), set(), list[Rule]()
    for column, query in enumerate(queries):
        if query.atom in taken:
            aliases.append(Rule((grounded.atom_count + len(aliases) + 1,), (query.atom,)))
            queries[column] = query._replace(atom=aliases[-1].heads[0])
        taken.add(query.atom)
    rules = RuleTable.concatenate([grounded.table, RuleTable.of(aliases)])
    return replace(grounded, atom_count=grounded.atom_count + len(aliases), rules=rules, queries=queries)


def _complete_world(examples: Examples, grounded: GroundProgram, is_open: bool, monitor: Monitor) -> None:
    """Check the rows of a target, and add that its other instances, if they were grounded, are false."""
    table, cells = grounded.table, np.array(examples.cells)
    is_fact = (table.choices == NO_CHOICE) & (table.bodies.lengths == 0)
    atoms, listed = np.array([query.atom for query in grounded.queries]), len(examples.columns)
    true = distinct(cells[cells & 1 == 1] >> 1)
    if len(unreached := true[~np.isin(atoms[true], table.heads.values)]):
        others = f", nor {len(unreached) - 1:,} more of the true rows" if len(unreached) > 1 else ""
        raise ImpossibleEvidence(
            f"no rule can derive {grounded.queries[unreached[0]].name}{others}, whatever the parameters are\n"
            "Remove such rows, or add a rule for all other causes, such as\n"
            "t(_)::friend(X,Y) :- person(X), person(Y).",
            examples.mentions[unreached[0]],
        )
    if is_open and (cells & 1).all():
        monitor.warn(
            "every row is true, so every weight that supports one will go to 1\n"
            "Give false rows too, with --label HEADING, or make all others false with --closed-world."
        )
    is_certain: Mask = np.isin(atoms[listed:], table.heads.values[is_fact[table.heads.owners]])
    examples.cells.extend((2 * (listed + np.flatnonzero(~is_certain))).tolist())
    examples.ends[-1] = len(examples.cells)


def _recursing_through_rows(grounded: GroundProgram, examples: Examples) -> GroundProgram:
    """Without the rules by which the target's unobserved instances would tie the rows together again."""
    assert examples.target is not None
    table, start = grounded.table, f"{show(indicator(examples.target)[0])}("
    is_open = np.zeros(grounded.atom_count + 1, bool)
    is_open[[atom for atom, name in grounded.names.items() if name.startswith(start)]] = True
    is_open[[grounded.queries[cell >> 1].atom for cell in examples.cells]] = False
    is_recursive = table.bodies.count(within_cycle(grounded) | is_open[np.abs(table.bodies.values)]) > 0
    dropped = is_recursive & (table.heads.count(is_open[table.heads.values]) > 0)
    return replace(grounded, rules=table.take(np.flatnonzero(~dropped)))


def _parameters(
    grounded: GroundProgram, learnables: list[Learnable]
) -> tuple[list[Family], Space, Weights, Ints]:
    """The families in the program's order, their space, all weights, and each choice's start."""
    choices = grounded.choice_table
    kinds = distinct(choices.kinds[grounded.used_choices])
    chances = [choices.distributions[kind] for kind in kinds.tolist()]
    traced = [family_of(distribution, learnables) for distribution in chances]
    # A clause without keys has its parameters even if no example reaches it.
    reached = {
        *filter(None, traced),
        *(Family(learnable, ()) for learnable in learnables if not learnable.keys),
    }
    numbers = {learnable: number for number, learnable in enumerate(learnables)}
    families = sorted(reached, key=lambda family: (numbers[family.learnable], *map(_rank, family.key)))
    space, pairs = Space.of(families), list(zip(chances, traced, strict=True))
    weights = Weights(len(space.free), (distribution.floats for distribution, family in pairs if not family))
    firsts = dict(zip(families, space.stated.offsets.tolist(), strict=False))
    starts = np.zeros(len(choices.distributions), np.int64)
    starts[kinds] = [firsts[family] if family else weights.starts[d.floats] for d, family in pairs]
    return families, space, weights, starts[choices.kinds]


def _rank(term: Term) -> tuple[bool, int | str]:
    return (False, term) if type(term) is int else (True, show(term))


def _by_atom(examples: Examples, grounded: GroundProgram) -> Ragged:
    """The cells in the form that `Observed` takes. One that an example repeats counts once."""
    atoms, span = np.array([query.atom for query in grounded.queries], np.int64), 2 * len(examples)
    cells = Ragged(np.array(examples.ends), np.array(examples.cells))
    keys = distinct(atoms[cells.values >> 1] * span + 2 * cells.owners + (cells.values & 1))
    if len(clashes := keys[1:][np.diff(keys >> 1) == 0]):
        atom, cell = divmod(int(clashes[np.argmin(clashes % span)]), span)
        column = atoms.tolist().index(atom)
        why = f"It has {grounded.queries[column].name} both true and false."
        raise examples.impossible(cell >> 1, why, examples.row(column))
    return Ragged(
        np.searchsorted(keys, np.arange(grounded.atom_count + 2) * span), (keys % span).astype(np.int32)
    )


def _impossible(examples: Examples, grounded: GroundProgram, example: int) -> ImpossibleEvidence:
    """The error for an impossible example, with those of its observations that conflict."""
    cells = examples.cells[examples.ends[example] : examples.ends[example + 1]]
    evidence = [Observation(*grounded.queries[c >> 1], bool(c & 1), examples.row(c >> 1)) for c in cells]
    conflict = explain_impossible(replace(grounded, queries=(), evidence=evidence), Settings())
    why = conflict.message.partition(": ")[2]
    return examples.impossible(
        example, why[0].upper() + why[1:] + ("" if "\n" in why else "."), conflict.location
    )


def _reported(families: list[Family], space: Space, found: Found) -> Iterator[LearnedParameter]:
    values, counts = found.values.tolist(), found.expectation.counts
    counts = np.where(space.spread(found.informed), counts, 0)
    for family, start, trials, is_informed in zip(
        families, space.stated.offsets.tolist(), space.totals(counts), found.informed.tolist(), strict=False
    ):
        clause = family.learnable.clause
        for index, (label, head) in enumerate(zip(clause.labels, clause.heads, strict=True), start):
            if is_learnable(label):
                name, line = show(substitute(head, family.bindings)), clause.location.line
                probability, count, total = map(_rounded, (values[index], counts[index], trials))
                where = _unshown(family, head)
                yield LearnedParameter(name, line, probability, count, total, is_informed, where)


def _unshown(family: Family, head: Term) -> str:
    """The values of the label's variables that only the body has, without which heads would look alike."""
    unshown = (pair for pair in family.bindings.items() if pair[0] not in variables(head))
    return ", ".join(f"{key.name}={show(value)}" for key, value in unshown)


def _warn(parameters: Sequence[LearnedParameter], found: Found, monitor: Monitor) -> None:
    if idle := [f"{p.name} on line {p.line}" for p in parameters if not p.informed]:
        more = f", and {len(idle) - MAX_LISTED:,} more" if len(idle) > MAX_LISTED else ""
        monitor.warn(
            f"no example bears on these, which keep their start: {', '.join(idle[:MAX_LISTED])}{more}"
        )
    if not found.fit.converged:
        monitor.warn(
            f"the fit has not converged by iteration {found.fit.iterations:,}\nRaise --max-iterations."
        )


def _filled(
    learnables: list[Learnable], families: list[Family], values: Ragged
) -> dict[Learnable, list[Instance]]:
    learned: dict[Learnable, dict[Family, Sequence[float]]] = {learnable: {} for learnable in learnables}
    for family, row in zip(families, values.tuples(), strict=True):
        learned[family.learnable][family] = row
    for learnable in learnables:
        if learnable.keys and all(
            is_learnable(label) or is_ground(label) for label in learnable.clause.labels
        ):
            unseen = Family(learnable, ())
            learned[learnable][unseen] = Space.of([unseen]).even_start().tolist()
    return {learnable: instances(learnable, own) for learnable, own in learned.items()}


def _rounded(number: float | np.float64) -> float:
    return float(f"{number:.{DIGITS}g}")
