"""The analysis behind `plp check`, for the asp dialect."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from compile.errors import InputError, PlpError
from compile.monitor import Monitor
from compile.program.extended import head_cycles, relevant_part, skeleton
from compile.program.ground import GroundProgram
from compile.source import Location
from plp.analysis.graph import LOCAL, Dependencies, of_ground_cycles, signed_graph
from plp.analysis.measures import estimated_width, ground_size
from plp.analysis.report import HEAD_CYCLE_FREE, Cause, Counterexample, Place, Report, Step, Syntax, Verdict
from plp.grounding.asp.clauses import as_statement
from plp.grounding.asp.grounder import ground_answer_sets
from plp.grounding.options import GroundingOptions
from plp.language.asp.dependencies import Shape, shapes
from plp.language.asp.forms import Plain, Probabilistic, Question, Statement, Statistical
from plp.language.asp.program import AnswerSetProgram
from plp.language.asp.text import masked, signatures, variables
from plp.language.terms import Indicator

_CONSTANT = re.compile(r"(?<=[(,;])\s*(-?\d+|[a-z][\w']*|\"[^\"]*\")\s*(?=[,;)])")


def read_off(program: AnswerSetProgram) -> Report:
    """All that can be said without grounding."""
    statements = [*program.statements, *map(as_statement, program.outline)]
    rules = list(shapes(statements))
    predicates = _of_predicates(rules)
    found = {"acyclic": predicates.cycle(), "stratified": predicates.negative_cycle()}
    verdicts = {name: Verdict(not cycle, "predicates", cycle) for name, cycle in found.items()}
    found = {name: check(predicates) for name, check in LOCAL.items()}
    found[HEAD_CYCLE_FREE] = predicates.positive_cycle_through(_rivals(rules))
    verdicts |= {name: Verdict(None if path else True, "predicates", path) for name, path in found.items()}
    strata = predicates.strata() if verdicts["stratified"].holds else None
    syntax = _syntax(statements, rules, len(program.clauses) - len(program.outline))
    obstacle = Cause("it is in the asp dialect", Place.of(statements[0].location)) if statements else None
    return Report(syntax, verdicts, strata and [list(map(predicates.name, s)) for s in strata], obstacle)


def refinements(
    report: Report, program: AnswerSetProgram, options: GroundingOptions, monitor: Monitor
) -> Iterator[Report]:
    """Ever fuller reports. Any step may run out of time or memory, and the last report then stands."""
    try:
        whole = ground_answer_sets(program, options, monitor, "everything")
    except PlpError as error:
        cause = error.message.partition("\n")[0]
        mistake = error.detached() if isinstance(error, InputError) else None
        yield replace(report, unfinished=f"the program could not be grounded: {cause}", mistake=mistake)
        return
    needed = relevant_part(whole) if report.syntax.has_questions else whole
    outline = skeleton(needed)
    heads = {head for rule in (*needed.rules, *needed.extended) for head in rule.heads if head}
    size = replace(ground_size(outline), atoms=len(heads), rules=len(needed.rules) + len(needed.extended))
    yield (report := replace(report, ground=size, verdicts=_judged(report, program, whole)))
    with monitor.stage("width"):
        yield replace(report, ground=replace(size, width=estimated_width(outline)))


def _judged(report: Report, program: AnswerSetProgram, whole: GroundProgram) -> dict[str, Verdict]:
    """The verdicts that the predicates have left open, settled by the ground program."""
    verdicts = dict(report.verdicts)
    pairs = head_cycles(whole)
    if not pairs and all(verdict.holds is not None for verdict in verdicts.values()):
        return verdicts
    graph, predicates = (
        of_ground_cycles(skeleton(whole)),
        _of_predicates(list(shapes(program.statements))),
    )
    for name, check in LOCAL.items():
        if verdicts[name].holds is None:
            verdicts[name] = Verdict(not (found := check(graph)), "ground", _placed(found, predicates))
    if pairs or verdicts[HEAD_CYCLE_FREE].holds is None:
        found = graph.positive_cycle_through(pairs[:1])
        verdicts[HEAD_CYCLE_FREE] = Verdict(not pairs, "ground", _placed(found, predicates))
    return verdicts


def _placed(counterexample: Counterexample, predicates: Dependencies) -> Counterexample:
    """clingo does not say where a ground rule is from, so a step shows a rule with the same predicates."""

    def placed(step: Step) -> Step:
        ends = [*signatures(step.head), *signatures(step.goal)]
        if len(ends) != 2 or not predicates.graph.has_edge(ends[0], ends[1]):
            return step
        edges: dict[Any, Any] = dict(predicates.graph[ends[0]][ends[1]])
        edge = edges.get(step.negations) or next(iter(edges.values()))
        return step._replace(place=Place.of(edge["location"]))

    return tuple(tuple(map(placed, path)) for path in counterexample)


def _of_predicates(rules: Sequence[Shape]) -> Dependencies:
    """A head of a choice rule depends on its own double negation, and one of a disjunction on the others'."""
    edges: list[tuple[Indicator, Indicator, int, Location]] = []
    for kind, heads, goals, location, *_ in rules:
        for place, head in enumerate(heads):
            edges += [(head, goal, int(is_negated), location) for goal, is_negated in goals]
            edges += [(head, head, 2, location)] if kind == "choice" else []
            others = (heads[:place] + heads[place + 1 :] or heads) if kind == "disjunctive" else []
            edges += [(head, other, 1, location) for other in others]
    nodes = [head for rule in rules for head in rule.heads]
    return Dependencies(signed_graph(nodes, edges), lambda p: f"{p[0]}/{p[1]}")


def _rivals(rules: Sequence[Shape]) -> Iterator[tuple[Indicator, Indicator]]:
    """The predicates that may head one ground disjunction. A conditional head may stand for several atoms."""
    for rule in (rule for rule in rules if rule.kind == "disjunctive"):
        yield from ((one, other) for place, one in enumerate(rule.heads) for other in rule.heads[place:])


def _syntax(statements: Sequence[Statement], rules: Sequence[Shape], further_rows: int) -> Syntax:
    written = [s for s in statements if isinstance(s, Plain | Probabilistic | Statistical)]
    texts = [s.text if isinstance(s, Plain) else s.location.text for s in written]
    uses = [(name, statement.location) for statement in written for name in _features(statement)]
    kinds = {"disjunctive": "disjunctive heads", "choice": "choice rules"}
    uses += [(kinds[rule.kind], rule.location) for rule in rules if rule.kind in kinds]
    uses += [("integrity constraints", rule.location) for rule in rules if _constrains(rule)]
    mentioned = {p for rule in rules for p in (*rule.heads, *(goal for goal, _ in rule.goals))}
    return Syntax(
        clauses=sum(not text.startswith("#") for text in texts) + further_rows,
        predicates=len({head for rule in rules for head in rule.heads}),
        constants=len({constant for text in texts for constant in _CONSTANT.findall(text)}),
        max_arity=max((arity for _, arity in mentioned), default=0),
        propositional=not variables(*texts),
        definite=not any(negated for rule in rules for _, negated in rule.goals),
        has_questions=any(isinstance(statement, Question) for statement in statements),
        extensions={name: Place.of(location) for name, location in dict(uses[::-1]).items()},
        dialect="asp",
    )


def _constrains(rule: Shape) -> bool:
    """Bounds on a choice are constraints, and so is the rule that an atom excludes its classical negation."""
    return not rule.heads or rule.is_bounded or any(name.startswith("-") for name, _ in rule.heads)


def _features(statement: Statement) -> Iterator[str]:
    if isinstance(statement, Statistical):
        yield "statistical statements"
    if isinstance(statement, Probabilistic) and len(statement.labels[0]) > 1:
        yield "interval facts"
    if isinstance(statement, Plain) and re.search(
        r"#(?:count|sum|min|max)|:-.*\{", masked(statement.text), re.S
    ):
        yield "aggregates"
