"""The analysis behind `plp check`: first what the text shows, then whatever grounding can add."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from fractions import Fraction

from backends.protocol import Settings
from compile.errors import InputError, PlpError
from compile.monitor import Monitor
from compile.program.ground import Distribution
from plp.analysis.graph import LOCAL, Dependencies, of_ground_cycles, of_predicates, of_written_atoms
from plp.analysis.measures import describe_syntax, estimated_width, ground_size
from plp.analysis.report import Cause, Counterexample, Place, Report, Scope, Syntax, Verdict
from plp.grounding.grounder import ground
from plp.grounding.herbrand import check_domain_size
from plp.grounding.options import GroundingOptions
from plp.language.asking import with_instances
from plp.language.asp.program import AnswerSetProgram
from plp.language.program import Clause, Program
from plp.language.terms import Indicator, Real, indicator, split_sign
from plp.lifted.forms import Obstacle
from plp.lifted.fragment import Fragment
from plp.lifted.planning import Lifting, plan_lifting

UNASKED_GROWTH = 2_000  # recursions that no question needs are often endless, and should not hold us up
_MAYBE = "$maybe"


def read_off(program: Program, options: GroundingOptions | None = None) -> Report:
    """All that can be said without grounding."""
    if isinstance(program, AnswerSetProgram):
        from plp.analysis import answer_sets

        return answer_sets.read_off(program)
    syntax, predicates = describe_syntax(program), of_predicates(program)
    verdicts = {
        "acyclic": _verdict(predicates.cycle(), "predicates"),
        "stratified": _verdict(predicates.negative_cycle(), "predicates"),
        "strict": _verdict(predicates.paths_of_both_signs(), "predicates"),
    }
    for name, check in LOCAL.items():
        found = () if verdicts["acyclic"].holds else check(predicates)
        verdicts[name] = Verdict(None if found else True, "predicates", found)
    if syntax.propositional and not all(verdict.holds for verdict in verdicts.values()):
        atoms = of_written_atoms(program)
        verdicts = _judged(verdicts, atoms, "instances")
        if not verdicts["strict"].holds:
            verdicts["strict"] = _verdict(atoms.paths_of_both_signs(), "instances")
    strata = _strata(program, predicates) if verdicts["stratified"].holds else None
    return Report(syntax, verdicts, strata, _obstacle(program), _lifting(program, syntax, options))


def refinements(
    report: Report, program: Program, options: GroundingOptions, monitor: Monitor
) -> Iterator[Report]:
    """Ever fuller reports. Any step may run out of time or memory, and the last report then stands."""
    if isinstance(program, AnswerSetProgram):
        from plp.analysis import answer_sets

        yield from answer_sets.refinements(report, program, options, monitor)
        return
    asked = report.syntax.has_questions
    options = replace(options, stable="integrity constraints" in report.syntax.extensions)
    try:
        if options.domain is not None:
            check_domain_size(program, options.domain)
        needed = program if asked else with_instances(program, program.predicates)
        grounded = ground(needed, replace(options, merge=True), monitor if asked else Monitor())
    except PlpError as error:
        is_mistake = asked and isinstance(error, InputError)
        report = replace(
            report,
            unfinished=f"the program could not be grounded: {_cause(error)}",
            mistake=error.detached() if is_mistake else None,
        )
        yield report
        if is_mistake:
            return
    else:
        size = ground_size(grounded)
        # A cycle that survives simplification is real, but the lack of one shows nothing.
        verdicts = _judged(report.verdicts, of_ground_cycles(grounded), None)
        yield (report := replace(report, ground=size, verdicts=verdicts))
        with monitor.stage("width"):
            report = replace(report, ground=replace(size, width=estimated_width(grounded)))
        yield report
    yield from _from_instances(report, program, options, monitor)


def _from_instances(
    report: Report, program: Program, options: GroundingOptions, monitor: Monitor
) -> Iterator[Report]:
    if not any(map(_is_open, report.verdicts.values())):
        return
    recursive = dict.fromkeys(of_predicates(program).on_cycles())
    uncertain = _with_uncertain(program, recursive)
    options = replace(options, keep_choices=True)
    cautious = replace(options, max_growth=min(options.max_growth, UNASKED_GROWTH))
    trials: list[tuple[Scope, Program, GroundingOptions]] = []
    if report.syntax.has_questions and report.ground:
        trials.append(("questions", uncertain, options))
    trials.append(("instances", with_instances(uncertain, recursive), cautious))
    for scope, trial, reading in trials:
        if any(map(_is_open, report.verdicts.values())):
            try:
                with monitor.stage(f"cycles: {scope}"):
                    graph = of_ground_cycles(ground(trial, reading))
                report = replace(report, verdicts=_judged(report.verdicts, graph, scope))
            except PlpError as error:
                if any(verdict.holds is None for verdict in report.verdicts.values()):
                    why = f"the recursive rules could not be grounded in full: {_cause(error)}"
                    report = replace(report, unfinished=report.unfinished or why)
            yield report


def _with_uncertain(program: Program, recursive: Collection[Indicator]) -> Program:
    """A program in whose grounding the cycles of the written rules survive.

    The grounder evaluates away whatever is certain, and with it cycles that the rules do have. So each
    certain clause of a recursive predicate gets one more goal, which is uncertain. An instance is then left
    out only if it can never apply: a positive goal has no derivation, or a negated goal is certain without
    any recursion.
    """

    def weakened(clause: Clause) -> Clause:
        is_recursive = any(indicator(split_sign(head)[0]) in recursive for head in clause.heads)
        return replace(clause, body=(*clause.body, _MAYBE)) if is_recursive and not clause.labels else clause

    coin = Clause(
        (_MAYBE,), (), program.clauses[0].location, (), (Real(0.5),), Distribution([Fraction(1, 2)])
    )
    return replace(program, clauses=(*map(weakened, program.clauses), coin))


def _verdict(counterexample: Counterexample, scope: Scope) -> Verdict:
    return Verdict(not counterexample, scope, counterexample)


def _is_open(verdict: Verdict) -> bool:
    return verdict.holds is None or verdict.scope == "questions"


def _judged(verdicts: dict[str, Verdict], graph: Dependencies, scope: Scope | None) -> dict[str, Verdict]:
    """The verdicts in the light of a ground graph, which has all the cycles that there are in `scope`."""
    judged = dict(verdicts)
    for name, check in LOCAL.items():
        if _is_open(verdicts[name]):
            if found := check(graph):
                judged[name] = Verdict(False, "instances", found)
            elif scope:
                judged[name] = Verdict(True, scope)
    return judged


def _strata(program: Program, predicates: Dependencies) -> list[list[str]]:
    defined = set(program.predicates)
    return [[predicates.name(p) for p in stratum if p in defined] for stratum in predicates.strata()]


def _obstacle(program: Program) -> Cause | None:
    try:
        Fragment(program)
    except Obstacle as obstacle:
        return _with_clause(obstacle, program)
    return None


def _lifting(program: Program, syntax: Syntax, options: GroundingOptions | None) -> str | Cause | None:
    asked = program if syntax.has_questions else with_instances(program, program.predicates)
    try:
        found = plan_lifting(asked, options or GroundingOptions(), Settings(), insist=True)
    except InputError:
        return None  # grounding meets the same mistake, and reports it
    return found.fragment if isinstance(found, Lifting) else _with_clause(found, program)


def _with_clause(obstacle: Obstacle, program: Program) -> Cause:
    assert obstacle.location
    source, start, _ = obstacle.location  # it may point at one goal, and the whole clause is wanted
    places = (clause.location for clause in program.clauses)
    whole = next((p for p in places if p.source is source and p.start <= start < p.end), obstacle.location)
    return Cause(obstacle.message, Place.of(whole))


def _cause(error: PlpError) -> str:
    cause = error.message.partition("\n")[0]
    return f"{cause} ({error.location.source.name}:{error.location.line})" if error.location else cause
