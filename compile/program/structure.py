"""The cycles of a ground program."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from compile.graphs.components import is_balanced, strong_components
from compile.program.dependency import Derivable, dependencies, restricted
from compile.program.ground import GroundProgram


def body_atoms(program: GroundProgram, atom: int) -> list[int]:
    return [abs(literal) for rule in program.definitions.get(atom, ()) for literal in rule.body]


def components(program: GroundProgram, roots: Iterable[int] | None = None) -> Iterator[list[int]]:
    """The strong components that the roots (or else all atoms) depend on, each after those it reads."""
    definitions = program.definitions
    return strong_components(
        definitions if roots is None else roots,
        lambda atom: [abs(literal) for rule in definitions.get(atom, ()) for literal in rule.body],
    )


def read_from_outside(program: GroundProgram, parts: Iterable[list[int]]) -> set[int]:
    """The atoms that a question reads, or one of these components other than their own."""
    wanted = set(program.targets)
    for component in parts:
        wanted |= {other for atom in component for other in body_atoms(program, atom)}.difference(component)
    return wanted


def is_cyclic(program: GroundProgram, component: list[int]) -> bool:
    atom = component[0]
    for rule in program.definitions.get(atom, ()):
        if atom in rule.body or -atom in rule.body:
            return True
    return len(component) > 1


def negated_within(program: GroundProgram, component: list[int]) -> list[int]:
    """The atoms of a component that its own rules negate. A stratified program has none."""
    rules = (rule for atom in component for rule in program.definitions.get(atom, ()))
    negated = {-literal for rule in rules for literal in rule.body if literal < 0}
    return [atom for atom in component if atom in negated]


def has_odd_cycle(program: GroundProgram, component: list[int]) -> bool:
    def edges(atom: int) -> list[tuple[int, bool]]:
        return [
            (abs(literal), literal < 0) for rule in program.definitions.get(atom, ()) for literal in rule.body
        ]

    return not is_balanced(component, edges)


def cycles(program: GroundProgram) -> list[list[int]]:
    """The components that have a cycle."""
    if not dependencies(program).on_cycle.any():
        return []
    return [component for component in components(program) if is_cyclic(program, component)]


def is_stratified(program: GroundProgram) -> bool:
    return not (program.table.bodies.values < 0).any() or dependencies(program).is_stratified


def derivable(program: GroundProgram) -> Collection[int]:
    """The atoms that head a rule."""
    return Derivable(program)


def restrict(program: GroundProgram, roots: Iterable[int]) -> GroundProgram:
    """Only the rules that the roots depend on."""
    rules = restricted(program, list(roots))
    return program if rules is program.table else replace(program, rules=rules)
