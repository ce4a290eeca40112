"""The report of `plp check`, as text and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from plp.analysis.report import (
    HEAD_CYCLE_FREE,
    Cause,
    Counterexample,
    GroundSize,
    Report,
    Step,
    Verdict,
    described,
    theorems,
    why_not_covered,
)

MAX_STRATA = MAX_PREDICATES = 12
MARGIN = 18

MEANINGS = {
    "acyclic": "it specifies a Bayesian network",
    "stratified": "each total choice has one model, and it specifies a chain graph",
    "locally stratified": "each total choice has one model",
    "not stratified": "whether it is locally stratified is unknown",
    "not locally stratified": "a total choice may leave atoms undefined, or have no stable model or several",
}
NEXT_CLASS_UP = {
    "stratified": "acyclic",
    "locally stratified": "stratified",
    "not stratified": "stratified",
    "not locally stratified": "locally stratified",
}
EXTENTS = {
    "questions": ", in the part that the queries and evidence need",
    "ground": ", once what is certain is evaluated",
}
# What each property guarantees, and what it forbids.
PROPERTIES = {
    "tight": ("the stable models are just the models of the Clark completion", "a positive cycle"),
    "strict": (
        "the well-founded model is just what all the stable models agree on",
        "a dependency through both an even and an odd number of negations",
    ),
    "order-consistent": (
        "each total choice has a stable model",
        "a cycle through an odd number of negations",
    ),
    HEAD_CYCLE_FREE: (
        "any disjunction means the same as its shift into negations",
        "a positive cycle through two heads of one disjunction",
    ),
}


def as_text(report: Report) -> str:
    is_asp = report.syntax.dialect == "asp"
    costs = {"complexity": _complexity, "tractable": _tractable, "liftable": _liftable}
    sections = {
        "program": _program(report),
        "class": _class(report),
        "strata": _strata(report.strata or []),
        **({"disjunctive": _disjunctive(report)} if is_asp else {}),
        **{name: _property(name, report) for name in PROPERTIES if name in report.verdicts},
        **({} if is_asp else {name: section(report) for name, section in costs.items()}),
        "ground program": _ground(report),
        "incomplete": iter([report.unfinished] if report.unfinished else []),
    }
    return "".join(
        f"{'' if index else title + ':':<{MARGIN}}{line}\n"
        for title, lines in sections.items()
        for index, line in enumerate(lines)
    )


def as_json(report: Report) -> str:
    syntax, obstacle = report.syntax, report.obstacle
    counted = "clauses", "predicates", "constants", "max_arity", "propositional", "definite", "disjunctive"
    document = {
        **{name: getattr(syntax, name) for name in counted},
        "extensions": {name: place._asdict() for name, place in syntax.extensions.items()},
        "class": report.program_class,
        "strata": report.strata,
        "properties": {name: _verdict_record(verdict) for name, verdict in report.verdicts.items()},
        "theorems": [theorem._asdict() for theorem in theorems(report)],
        "tractable": obstacle is None,
        "obstacle": _cause_record(obstacle),
        "liftable": report.liftable,
        "lifting_obstacle": None if report.liftable else _cause_record(report.lifting),
        "ground": report.ground and asdict(report.ground),
        "incomplete": report.unfinished,
    }
    return json.dumps(document) + "\n"


def _cause_record(cause: object) -> dict[str, Any] | None:
    return {"message": cause.message, **cause.place._asdict()} if isinstance(cause, Cause) else None


def _verdict_record(verdict: Verdict) -> dict[str, Any]:
    def record(step: Step) -> dict[str, Any]:
        return dict(zip(step._fields[:3], step, strict=False)) | (step.place._asdict() if step.place else {})

    paths = [[record(step) for step in path] for path in verdict.counterexample]
    return {"holds": verdict.holds, "scope": verdict.scope, "counterexample": paths}


def _program(report: Report) -> Iterator[str]:
    syntax = report.syntax
    kinds = (
        "propositional" if syntax.propositional else "relational",
        "answer-set" if syntax.dialect == "asp" else "definite" if syntax.definite else "normal",
    )
    yield ", ".join([*kinds, *(f"with {name}" for name in syntax.extensions)])
    counts = (syntax.clauses, "clause"), (syntax.predicates, "predicate"), (syntax.constants, "constant")
    yield f"{', '.join(_count(*count) for count in counts)}, maximum arity {syntax.max_arity}"


def _class(report: Report) -> Iterator[str]:
    name = report.program_class
    verdict = report.verdicts.get(name)
    extent, proviso = (_extent(verdict), _proviso(report)) if verdict else ("", "")
    yield f"{name}{extent}: {MEANINGS[name]}{proviso}"
    if above := NEXT_CLASS_UP.get(name):
        yield f"not {above}, because of this cycle:" if verdict else "because of this cycle:"
        yield from _paths(report.verdicts[above].counterexample)


def _strata(strata: list[list[str]]) -> Iterator[str]:
    for level, names in enumerate(strata[:MAX_STRATA]):
        yield f"{level}: {', '.join([*names[:MAX_PREDICATES], *_more(len(names), MAX_PREDICATES)])}".rstrip()
    yield from _more(len(strata), MAX_STRATA)


def _disjunctive(report: Report) -> Iterator[str]:
    place = report.syntax.extensions.get("disjunctive heads")
    yield f"yes: {place}" if place else "no"


def _property(name: str, report: Report) -> Iterator[str]:
    verdict, (guarantee, forbidden) = report.verdicts[name], PROPERTIES[name]
    if verdict.holds:
        yield f"yes{_extent(verdict)}: {guarantee}{_proviso(report) * (name != HEAD_CYCLE_FREE)}"
        return
    if verdict.holds is None:
        yield f"unknown: the predicates have {forbidden}, and their instances may:"
    else:
        yield f"no: it has {forbidden}:"
    yield from _paths(verdict.counterexample)


def _extent(verdict: Verdict) -> str:
    return EXTENTS.get(verdict.scope, "")


def _proviso(report: Report) -> str:
    return ", before the constraints apply" if "integrity constraints" in report.syntax.extensions else ""


def _complexity(report: Report) -> Iterator[str]:
    if not (found := theorems(report)):
        yield f"no theorem applies: {why_not_covered(report)}"
    for measure, complexity, programs in found:
        yield f"{measure}: {complexity}{'-equivalent' if complexity.startswith('#') else ''}, for {programs}"


def _tractable(report: Report) -> Iterator[str]:
    if report.obstacle:
        yield f"no: {report.obstacle.message}"
        yield f"  {report.obstacle.place}"
    else:
        proviso = "" if report.syntax.has_questions else ", if queries and evidence are positive"
        yield f"yes{proviso}: the lifted backend answers without grounding"


def _liftable(report: Report) -> Iterator[str]:
    """A tractable program needs no second verdict."""
    if report.obstacle and isinstance(report.lifting, Cause):
        yield f"no: {report.lifting.message}"
        yield f"  {report.lifting.place}"
    elif report.obstacle and report.lifting:
        yield f"yes: it is {report.lifting}"


def _ground(report: Report) -> Iterator[str]:
    if (size := report.ground) is None:
        yield "unknown, and not needed" if report.liftable else "unknown"
        return
    counts = (size.atoms, "atom"), (size.rules, "rule"), (size.choices, "choice")
    extent = "for the queries and evidence" if report.syntax.has_questions else "for a query on every atom"
    yield f"{', '.join(_count(*count) for count in counts)}, {extent}, once simplified"
    yield _cycles(size)
    yield f"estimated width {'unknown' if size.width is None else size.width}"


def _cycles(size: GroundSize) -> str:
    if not size.cycles:
        return "no cycle"
    return (
        f"{_count(size.cycles, 'cyclic component')}, of up to {_count(size.largest_cycle, 'atom')}, "
        f"{size.negative_cycles or 'none'} through negation"
    )


def _paths(counterexample: Counterexample) -> Iterator[str]:
    for index, path in enumerate(counterexample):
        yield from ["and also:"] if index else []
        yield from described(path)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _more(count: int, shown: int) -> list[str]:
    return [f"and {count - shown:,} more"] if count > shown else []
