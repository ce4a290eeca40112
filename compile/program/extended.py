"""The structure of a ground program that may have disjunctive, choice and weight rules."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

from compile.graphs.components import strong_components
from compile.program.ground import (
    NO_HEAD,
    ChoiceRule,
    DisjunctiveRule,
    GroundProgram,
    Observation,
    Query,
    Rule,
    WeightRule,
)
from compile.program.structure import components, cycles, has_odd_cycle, negated_within, restrict

# What must be kept: all that can change which answers some stable model gives to the questions; also all
# that can change how many models give them; or every rule.
Scope: TypeAlias = Literal["questions", "counts", "everything"]


def skeleton(program: GroundProgram) -> GroundProgram:
    """A normal program with the same dependencies, for the functions of `structure` to read.

    A disjunction is shifted, a choice rule is an even cycle through a new atom, and a weight rule needs
    its whole body. So the stable models may differ.
    """
    if not program.extended:
        return program
    rules, count = list(program.rules), program.atom_count
    for rule in program.extended:
        for head in rule.heads:
            if type(rule) is ChoiceRule:
                rules += [Rule((head,), (*rule.body, -count - head)), Rule((count + head,), (-head,))]
            else:
                rules.append(Rule((head,), (*rule.body, *(-other for other in rule.heads if other != head))))
    return replace(program, atom_count=2 * count, rules=rules, extended=())


def relevant_part(program: GroundProgram, scope: Scope = "questions") -> GroundProgram:
    """Only the rules that the scope needs. Each stable model of those extends to one of the whole program."""
    if scope == "everything":
        return program
    outline = skeleton(program)
    matters = negated_within if scope == "counts" else has_odd_cycle
    roots = [*program.targets, *(cycle[0] for cycle in cycles(outline) if matters(outline, cycle))]
    return below(program, roots, outline)


def below(
    program: GroundProgram, roots: Iterable[int], outline: GroundProgram | None = None
) -> GroundProgram:
    """Only the rules that the roots depend on. The `outline` is the skeleton, if that is at hand."""
    if not program.extended:
        return restrict(program, roots)
    needed = set(restrict(outline or skeleton(program), roots).table.heads.values.tolist()) - {NO_HEAD}
    extended = [
        ChoiceRule(tuple(filter(needed.__contains__, rule.heads)), rule.body)
        if type(rule) is ChoiceRule
        else rule
        for rule in program.extended
        if not needed.isdisjoint(rule.heads)
    ]
    rules = restrict(replace(program, extended=()), [a for a in needed if a <= program.atom_count]).rules
    return replace(program, rules=rules, extended=extended)


def by_evidence(program: GroundProgram) -> Iterator[GroundProgram]:
    """The queries that have the same evidence of their own together, with that as the program's."""
    groups: dict[tuple[Observation, ...], list[Query]] = {}
    for query in program.queries:
        groups.setdefault(tuple(program.conditions.get(query.name, ())), []).append(query)
    for own, queries in (groups or {(): []}).items():
        yield replace(program, queries=queries, evidence=[*program.evidence, *own], conditions={})


def loops(outline: GroundProgram, component: list[int]) -> Iterator[list[int]]:
    """The strong components of the positive dependencies within one of a skeleton's, from the bottom up."""
    if len(component) == 1:
        return iter([component])
    members, definitions = set(component), outline.definitions
    return strong_components(component, lambda a: [b for r in definitions[a] for b in r.body if b in members])


def head_cycles(
    program: GroundProgram, all_loops: Iterable[list[int]] | None = None
) -> list[tuple[int, int]]:
    """For each disjunction that has them, two heads that depend positively on each other."""
    if all_loops is None:
        outline = skeleton(program)
        all_loops = (loop for component in components(outline) for loop in loops(outline, component))
    leader, found = {atom: loop[0] for loop in all_loops for atom in loop}, []
    for rule in program.extended:
        first: dict[int, int] = {}
        for head in rule.heads if type(rule) is DisjunctiveRule else ():
            if first.setdefault(leader[head], head) != head:
                found.append((first[leader[head]], head))
                break
    return found


def weight_rules(program: GroundProgram) -> dict[tuple[tuple[int, ...], tuple[int, ...]], list[WeightRule]]:
    """The weight rules by their bodies and weights. Those that differ only in the bound share a counter."""
    groups: dict[tuple[tuple[int, ...], tuple[int, ...]], list[WeightRule]] = {}
    for rule in program.extended:
        if type(rule) is WeightRule:
            groups.setdefault((rule.body, rule.weights), []).append(rule)
    return groups
