"""The early style of ProbLog's decision programs: `decision(a).` for `?::a.`, often beside `0.5::a.`"""

from dataclasses import replace
from itertools import filterfalse

from compile.errors import InputError
from plp.grounding.grounder import ground
from plp.language.asking import read_goal
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY, Clause, Part, Program, gather, query_clause
from plp.language.terms import Indicator, Struct, Term, arguments, indicator, is_callable
from plp.language.unification import rename, unify, variant_key

DECISION = "?"
DECLARATION = ("decision", 1)


def declarations(program: Program) -> list[Clause]:
    """The clauses of `decision/1`. Where the mark `?::` is used, that is a predicate like any other."""
    found = program.facts_and_rules(DECLARATION)
    return [] if found and any(DECISION in clause.labels for clause in program.outline) else found


def with_marks(program: Program) -> Program:
    """The program in the style of `?::`."""
    if not (declared := declarations(program)):
        return program
    marked = [mark for clause in declared for mark in _marks(program, clause)]
    shapes, heads = set(map(_shape, marked)), dict[Indicator, list[Term]]()
    for mark in marked:
        heads.setdefault(indicator(mark.heads[0]), []).append(mark.heads[0])

    def is_placeholder(part: Part) -> bool:
        clause = part if isinstance(part, Clause) else part.clause(0)
        chanced = clause.heads if clause.labels else ()
        if clause is part and chanced and _shape(clause) in shapes:
            return True
        if any(unify(rename(h), other, {}) for h in chanced for other in heads.get(indicator(h), ())):
            raise InputError(
                "decision/1 declares this atom a decision, and yet this clause leaves it to chance\n"
                "Mark each decision where it is defined, as in ?::call.",
                clause.location,
            )
        return False

    return replace(program, clauses=gather([*filterfalse(is_placeholder, program.parts), *marked]))


def _marks(program: Program, declaration: Clause) -> list[Clause]:
    """The `?::` clauses for a clause of `decision/1`. If its atom is a variable, one for each instance."""
    (atom,) = arguments(declaration.heads[0])
    if is_callable(atom):
        return [replace(declaration, heads=(atom,), labels=(DECISION,), distribution=None)]
    asked = query_clause(declaration.heads[0], declaration.location)
    selected = ground(program.without(QUERY, DECLARATION, *EVIDENCE) + Program((declaration, asked)))
    atoms = [arguments(read_goal(name, "<decision>")[0])[0] for name, _ in selected.queries]
    if wrong := [atom for atom in atoms if not is_callable(atom)]:
        raise InputError(f"{show(wrong[0])} is not an atom, so it cannot be a decision", declaration.location)
    return [Clause((atom,), (), declaration.location, (), (DECISION,)) for atom in atoms]


def _shape(clause: Clause) -> Term:
    return variant_key(Struct("clause", (len(clause.heads), *clause.heads, *clause.body)))
