"""What the text of a program shows, and the measures of its ground program that predict its cost."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator

from compile.graphs.decomposition import decompose
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.structure import cycles, negated_within
from compile.source import Location
from plp.analysis.report import GroundSize, Place, Syntax
from plp.language.goals import ARITHMETIC, OUTPUT, calls, is_builtin
from plp.language.program import Clause, Program
from plp.language.terms import Indicator, Struct, Var, arguments, indicator, indicators, split_sign, subterms

LARGEST_CLIQUE = 8
PATIENCE = 0.05

# These add nothing to what plain rules over the constants can say.
_LOGICAL = indicators(r"true/0 fail/0 false/0 =/2 \=/2 ==/2 \==/2") | OUTPUT


def describe_syntax(program: Program) -> Syntax:
    rules = [clause for clause in program.clauses if not clause.is_question]
    defined = set(program.predicates)
    extensions: dict[str, Location] = {}
    for clause in program.clauses:
        for name in _extensions(clause, defined):
            extensions.setdefault(name, clause.location)
    called = {indicator(call.goal) for clause in rules if clause.body for call in calls(clause.body)}
    arities = [p[1] for p in defined | called if p in defined or not is_builtin(p)]
    return Syntax(
        clauses=len(rules),
        predicates=len(defined),
        constants=len(program.constants),
        max_arity=max([0, *arities]),
        propositional=not program.has_values and not any(clause.variables for clause in rules),
        definite=not any(map(_negates, rules)),
        has_questions=len(rules) < len(program.clauses),
        extensions={name: Place.of(location) for name, location in extensions.items()},
    )


def _negates(clause: Clause) -> bool:
    if not all(split_sign(head)[1] for head in clause.heads):
        return True
    return bool(clause.body) and any(call.negations for call in calls(clause.body))


def _extensions(clause: Clause, defined: Collection[Indicator]) -> Iterator[str]:
    if not clause.heads and not clause.is_printing:
        yield "integrity constraints"
    if clause.has_value:
        yield "distributions"
    elif not clause.distribution and any(type(label) is Struct for label in clause.labels):
        yield "arithmetic"
    heads = arguments(clause.heads[0])[:1] if clause.is_question else clause.heads
    for goal, _ in calls([*heads, *clause.body]):
        predicate = indicator(goal)
        is_own = predicate in defined or not is_builtin(predicate)
        if type(goal) is Var or not (is_own or predicate in _LOGICAL):
            yield "arithmetic" if predicate in ARITHMETIC else "built-in predicates"
        elif type(goal) is Struct and goal.depth > 1 and predicate not in OUTPUT:
            yield "functions"
    if any(indicator(part) == ("findall", 3) for part in subterms(*clause.body)):
        yield "built-in predicates"


def ground_size(program: GroundProgram) -> GroundSize:
    cyclic = cycles(program)
    return GroundSize(
        atoms=len(program.definitions),
        rules=len(program.rules),
        choices=len(program.used_choices),
        cycles=len(cyclic),
        largest_cycle=max(map(len, cyclic), default=0),
        negative_cycles=sum(bool(negated_within(program, component)) for component in cyclic),
    )


def estimated_width(program: GroundProgram) -> int:
    """An upper bound on the treewidth of the graph that joins the atoms of each rule."""
    numbers: dict[Hashable, int] = {}
    cliques = [[numbers.setdefault(v, len(numbers)) for v in clique] for clique in _cliques(program)]
    return decompose(len(numbers), cliques, patience=PATIENCE).width if numbers else 0


def _cliques(program: GroundProgram) -> Iterator[list[Hashable]]:
    uses = Counter(rule.choice for rule in program.rules)
    for index, rule in enumerate(program.rules):
        members: list[Hashable] = [abs(atom) for atom in (*rule.body, *rule.heads) if atom != NO_HEAD]
        if rule.choice is not None and uses[rule.choice] > 1:
            members.append(("choice", rule.choice))
        if len(members) <= LARGEST_CLIQUE:
            yield members
        else:  # a backend takes a long rule apart, so its length alone is no cost
            yield from ([("rule", index), member] for member in members)
