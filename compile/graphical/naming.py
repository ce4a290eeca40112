"""A ground program in which every atom has a name of its own, as files and pictures need."""

from dataclasses import replace
from itertools import count

from compile.program.ground import NO_HEAD, GroundProgram, Rule
from compile.program.structure import restrict

AUXILIARY = "Aux_"  # no atom's text starts with a capital


def with_names(program: GroundProgram) -> GroundProgram:
    """What the questions depend on, each rule once and in the source's order.

    A question's atom is named as the question is. Atoms that grounding added are numbered.
    """
    program = restrict(program, program.targets)
    distinct = {(rule.heads, frozenset(rule.body), rule.choice): rule for rule in program.rules}
    rules = sorted(distinct.values(), key=lambda rule: rule.location.start if rule.location else 0)
    fresh = count(program.atom_count + 1)
    names: dict[int, str] = {}
    atoms: dict[str, int] = {}
    for name, atom in [*program.queries, *((seen.name, seen.atom) for seen in program.evidence)]:
        if name in atoms:
            continue
        if names.get(atom, program.names.get(atom, name)) != name:  # as in query(call(a))
            rules.append(Rule((next(fresh),), (atom,)))
            atom = rules[-1].heads[0]
        names[atom], atoms[name] = name, atom
    used = (abs(literal) for rule in rules for literal in (*rule.heads, *rule.body))
    numbers = count(1)
    for atom in dict.fromkeys([*used, *program.constraints]):
        if atom != NO_HEAD and atom not in names:
            own = program.names.get(atom)
            names[atom] = own if own and own not in atoms else f"{AUXILIARY}{next(numbers)}"
    return replace(
        program,
        atom_count=next(fresh) - 1,
        names=names,
        rules=rules,
        queries=[query._replace(atom=atoms[query.name]) for query in program.queries],
        evidence=[seen._replace(atom=atoms[seen.name]) for seen in program.evidence],
    )
