"""The whole path from a program to the explanations of its answers."""

from dataclasses import replace

import numpy as np

from backends.protocol import Settings
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.passes.parts import Splitter
from compile.passes.simplify import simplify
from compile.program.ground import GroundProgram
from plp.tasks.answers import Answer
from plp.tasks.explanation.derivation import derive
from plp.tasks.explanation.influence import Influences
from plp.tasks.explanation.proofs import Found, best_proofs
from plp.tasks.labels import Labels
from plp.tasks.marginals import infer, require_query
from plp.tasks.preparing import Job, ground_derivations, require_stratified
from plp.tasks.results import Explanation


def explain(job: Job, proofs: int, limit: int | None, monitor: Monitor) -> dict[str, Explanation]:
    """Each answer's best `proofs` and its influences. With a `limit`, only so many of the most probable."""
    require_query(job.program)
    program = ground_derivations(job, monitor)
    require_stratified(program, "explain")
    answers = _chosen(job, limit, monitor)
    splitter, numbers = Splitter(program), {query.name: n for n, query in enumerate(program.queries)}
    found: dict[str, Explanation] = {}
    influences = Influences(job.backend, job.exact)
    with monitor.stage("explain") as details:
        for answer in answers:
            part = splitter.apart(np.array([numbers[answer.query]])).program
            part = replace(part, rules=list(part.rules))  # most are so small that arrays would slow them
            found[answer.query] = _explanation(part, answer, proofs, influences, job.exact)
            monitor.progress(len(found), len(answers))
            if not found[answer.query].is_best:
                monitor.interim(found)
                raise LimitError(
                    f"the best proofs of {answer.query} are out of reach\n"
                    "Those found do make it true, but better or smaller ones may exist. "
                    "Ask for fewer, or for influence alone with --proofs 0."
                )
        details.update(answers=len(found))
    return found


def _chosen(job: Job, limit: int | None, monitor: Monitor) -> list[Answer]:
    answers = list(infer(job.program, job.options, Settings(exact=job.exact), job.backend, monitor).values())
    if limit is None or len(answers) <= limit:
        return answers
    monitor.warn(
        f"only the {limit:,} most probable of the {len(answers):,} answers are explained\n"
        "Raise --answers, or pass --full in its place for all of them."
    )
    return sorted(answers, key=lambda answer: -answer.numbers()["probability"])[:limit]


def _explanation(
    part: GroundProgram, answer: Answer, wanted: int, influences: Influences, exact: bool
) -> Explanation:
    labels, simple, query = Labels(part), simplify(part), part.queries[0]
    found = best_proofs(simple, simple.queries[0].atom, wanted) if wanted else Found([], True)
    proofs = tuple(derive(part, labels, query, picks, exact) for picks in found.proofs)
    influence, origins = influences.of(part, labels)
    return Explanation(query.name, answer.numbers()["probability"], proofs, influence, origins, found.is_best)
