"""The well-founded model of a program that is not stratified, as the one model of a program that is."""

from dataclasses import replace
from itertools import chain

from compile.logic.circuit import TRUE, Circuit
from compile.logic.formulas import Formulas
from compile.passes.folding import detach_choices
from compile.program.ground import GroundProgram, Query, Rule
from compile.program.structure import body_atoms, components, is_cyclic, negated_within, restrict

MAX_STEPS = 20_000  # rule instances, in unrolling the fixpoints of one cycle


def unfold(program: GroundProgram) -> GroundProgram | None:
    """Each query becomes two: that it is true, and that it is undefined. None if a cycle is too large.

    Only the cycles through negation change, and what depends on them.
    """
    upper = _three_valued(program)
    if any(_steps(program, component) > MAX_STEPS for component in upper if len(component) > 1):
        return None
    changed = set(chain.from_iterable(upper))
    choices = {rule.choice for atom in changed for rule in program.definitions[atom]}
    program = detach_choices(program, {choice for choice in choices if choice is not None})
    circuit, inputs = Circuit(), {}
    formulas = Formulas(program, circuit, lambda _, __: circuit.false)  # the changed rules make no choice
    read = chain(program.targets, *(body_atoms(program, atom) for atom in changed))
    for atom in dict.fromkeys(atom for atom in read if atom not in changed):
        inputs[node := circuit.input()] = atom
        formulas.assume(atom, node, node)
    for component in upper:
        formulas.define(component)
    return _as_rules(program, changed, circuit, inputs, formulas)


def _three_valued(program: GroundProgram) -> list[list[int]]:
    found, atoms = [], set[int]()
    for component in components(program):
        is_above = any(not atoms.isdisjoint(body_atoms(program, atom)) for atom in component)
        if is_above or (is_cyclic(program, component) and negated_within(program, component)):
            found.append(component)
            atoms.update(component)
    return found


def _steps(program: GroundProgram, component: list[int]) -> int:
    return len(component) ** 2 * sum(len(program.definitions[atom]) for atom in component)


def _as_rules(
    program: GroundProgram,
    changed: set[int],
    circuit: Circuit,
    inputs: dict[int, int],
    formulas: Formulas[int],
) -> GroundProgram:
    def literal(signed: int) -> int:
        atom = inputs.get(abs(signed), program.atom_count + abs(signed))
        return atom if signed > 0 else -atom

    def atom(signed: int) -> int:
        return literal(signed if signed > 0 else circuit.gate(signed, signed))

    queries = [
        Query(query.name, atom(formula))
        for query in program.queries
        for formula in (formulas.true[query.atom], formulas.undefined(query.atom))
    ]
    evidence = [
        seen._replace(atom=atom((formulas.true if seen.value else formulas.possible)[seen.atom]))
        for seen in program.evidence
    ]
    rules = [rule for rule in program.rules if changed.isdisjoint(rule.heads)] + [Rule((literal(TRUE),), ())]
    rules += [Rule((literal(gate),), tuple(map(literal, pair))) for gate, pair in circuit.gates.items()]
    count = program.atom_count + circuit.size
    unfolded = replace(program, atom_count=count, rules=rules, queries=queries, evidence=evidence)
    return restrict(unfolded, unfolded.targets)
