"""A program as an LPAD, in the frame that cplint needs."""

from collections.abc import Collection, Iterator

from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.grounding.rewrite import instance_variables
from plp.grounding.writing import write_ground
from plp.interchange.problog import with_named_wildcards
from plp.interchange.scope import refuse_constraints
from plp.language.asking import ask_everything
from plp.language.dialect import IN_EVERY_PROLOG
from plp.language.loader import load_text
from plp.language.operators import STANDARD
from plp.language.printing import ARGUMENT, show, show_clause, show_fraction
from plp.language.program import EVIDENCE, QUERY, Clause, Program
from plp.language.terms import (
    NOT,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    join,
    split_sign,
)

_LABEL = 599  # the highest priority that needs no brackets after the colon


def to_lpad(program: Program, options: GroundingOptions, monitor: Monitor) -> str:
    """Clause for clause where cplint has the same constructs, and otherwise the ground program."""
    refuse_constraints(program, "LPAD")
    defined = {*program.predicates, *program.declared}
    odd = next((c for c in program.clauses if c.heads and not _is_in_cplint(c, defined)), None)
    if odd or options.over_constants:
        cause = "this clause" if odd else "--herbrand"
        monitor.warn(
            f"cplint has nothing like {cause}, so the ground program is written",
            odd.location if odd else None,
        )
        asked = program if program.facts_and_rules(QUERY) else ask_everything(program)
        program = load_text(write_ground(ground(asked, options, monitor)))
    with monitor.stage("write"):
        return "".join(f"{line}\n" for line in _lines(program))


def _is_in_cplint(clause: Clause, defined: Collection[Indicator]) -> bool:
    if clause.is_question:
        return not clause.body
    heads, goals = map(indicator, clause.heads), (indicator(split_sign(goal)[0]) for goal in clause.body)
    return (
        all(name not in STANDARD.names for name, _ in heads)
        and all(goal in defined or goal in IN_EVERY_PROLOG for goal in goals)
        and (not clause.labels or len(instance_variables(clause)) == len(clause.variables))
        and not clause.has_value
    )


def _lines(program: Program) -> Iterator[str]:
    yield from (":- use_module(library(pita)).", ":- pita.", ":- begin_lpad.", "")
    yield from (_written(clause) for clause in program.clauses if clause.heads and not clause.is_question)
    for name, arity in sorted(program.declared.difference(program.predicates)):
        yield show_clause((), [compound(name, [Var("_") for _ in range(arity)])], ["fail"])
    yield from ("", ":- end_lpad.")
    queries, evidence = program.facts_and_rules(QUERY), program.facts_and_rules(*EVIDENCE)
    if queries or evidence:
        yield from (
            "",
            "% plp reads these questions, and cplint does not.",
            *map(_written, evidence + queries),
        )
    if queries:
        yield from ("", "% In cplint, ask:")
    given = [join(",", [_literal(clause.heads[0]) for clause in evidence])] if evidence else []
    for clause in queries:
        yield f"% ?- {show(Struct('prob', (*arguments(clause.heads[0]), *given, Var('Probability'))))}."


def _written(clause: Clause) -> str:
    labels, heads, body = with_named_wildcards(clause.labels, clause.heads, clause.body)
    if not labels:
        return show_clause((), heads, body)
    chances = clause.distribution and map(show_fraction, clause.distribution.probabilities)
    pairs = zip(heads, chances or (show(label, _LABEL) for label in labels), strict=True)
    text = " ; ".join(f"{show(head, _LABEL)}:{label}" for head, label in pairs)
    return f"{text} :- {', '.join(show(goal, ARGUMENT) for goal in body)}." if body else f"{text}."


def _literal(observation: Term) -> Term:
    goal, *value = arguments(observation)
    atom, positive = split_sign(goal)
    return atom if positive == (value != ["false"]) else Struct(NOT, (atom,))
