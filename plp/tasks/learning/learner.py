"""The whole path from a program and its examples to the learned parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from compile.monitor import Monitor
from compile.program.ragged import Mask
from plp.grounding.options import GroundingOptions
from plp.language.asp.program import require_problog
from plp.language.printing import show
from plp.language.program import EVIDENCE, Program
from plp.language.terms import Term, is_ground, variables
from plp.language.unification import substitute
from plp.tasks.learning.fitting import Fit
from plp.tasks.learning.labels import Family, Learnable, find_learnables, is_learnable
from plp.tasks.learning.options import LearningOptions
from plp.tasks.learning.problem import Problem, prepare
from plp.tasks.learning.reading import read_examples
from plp.tasks.learning.results import Learned, LearnedParameter
from plp.tasks.learning.searching import search
from plp.tasks.learning.space import Space
from plp.tasks.learning.writing import Instance, filled_program, filled_text, instances

if TYPE_CHECKING:
    from backends.model import Floats

DIGITS = 12
MAX_LISTED = 5


def learn(
    program: Program,
    sources: Sequence[object],
    count: str | None,
    grounding: GroundingOptions,
    options: LearningOptions,
    monitor: Monitor,
) -> Learned:
    """Fit the program's labels `t(...)` to the examples in `sources`, whose column `count` weighs them."""
    require_problog(program, "learning")
    if not (learnables := find_learnables(program)):
        monitor.warn("no probability is to be learned\nWrite t(_) in place of one, as in t(_)::rain.")
    if own := program.facts_and_rules(*EVIDENCE):
        monitor.warn("the program's own evidence plays no part in learning", own[0].location)
    examples = read_examples(sources, program, count, monitor)
    problem = prepare(program, learnables, examples, grounding, options.backend, monitor)
    fit, values, informed = search(problem, options, monitor)
    parameters = tuple(_parameters(problem, fit, values, informed))
    if idle := [f"{p.name} on line {p.line}" for p in parameters if not p.informed]:
        more = f", and {len(idle) - MAX_LISTED:,} more" if len(idle) > MAX_LISTED else ""
        monitor.warn(
            f"no example bears on these, which keep their start: {', '.join(idle[:MAX_LISTED])}{more}"
        )
    if not fit.converged:
        monitor.warn(f"the fit has not converged by iteration {fit.iterations:,}\nRaise --max-iterations.")
    filled = _filled(learnables, problem, values)
    changed = dict.fromkeys(learnable.clause.location.source for learnable in learnables)
    return Learned(
        _rounded(min(fit.point.expectation.log_likelihood, 0)),
        fit.iterations,
        fit.converged,
        parameters,
        filled_program(program, filled),
        tuple((source.name, filled_text(source, filled)) for source in changed),
    )


def _parameters(problem: Problem, fit: Fit, values: Floats, informed: Mask) -> Iterator[LearnedParameter]:
    space, counts = problem.space, fit.point.expectation.counts
    for family, start, trials, is_informed in zip(
        problem.families, space.stated.offsets, space.totals(counts), informed.tolist(), strict=False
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


def _filled(learnables: list[Learnable], problem: Problem, values: Floats) -> dict[Learnable, list[Instance]]:
    learned: dict[Learnable, dict[Family, Sequence[float]]] = {learnable: {} for learnable in learnables}
    for family, row in zip(problem.families, problem.space.stated.with_values(values).tuples(), strict=True):
        learned[family.learnable][family] = row
    for learnable in learnables:
        if learnable.keys and all(
            is_learnable(label) or is_ground(label) for label in learnable.clause.labels
        ):
            unseen = Family(learnable, ())
            learned[learnable][unseen] = Space.of([unseen]).even_start().tolist()
    return {learnable: instances(learnable, families) for learnable, families in learned.items()}


def _rounded(number: float | np.float64) -> float:
    return float(f"{number:.{DIGITS}g}")
