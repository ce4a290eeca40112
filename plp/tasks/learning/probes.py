"""A shape as a program whose gradient also says how probably each choice is made.

A rule whose body is false makes no choice. Counting it all the same would be sound, but would slow
expectation maximisation by as much as the body is rare. So the body gets a *probe*: a rule with a choice
of probability 0, whose head is observed to be false. It changes no likelihood, and the derivative of the
log-likelihood in that probability is minus the posterior probability of the body.
"""

from __future__ import annotations

from collections.abc import Container
from fractions import Fraction
from typing import NamedTuple

from compile.program.ground import Distribution, GroundProgram, Observation, Rule
from compile.program.structure import cycles
from plp.tasks.learning.parts import Shape

Condition = frozenset[frozenset[int]]  # bodies, of which one must hold

NO_PROBE = -1


class Probed(NamedTuple):
    """The program's choices are the shape's, then a fair coin for each input, and then the probes'."""

    program: GroundProgram
    observable: list[int]
    probes: list[int]  # for each of the shape's choices, that of its probe, or NO_PROBE


def with_probes(shape: Shape, always_observed: Container[int]) -> Probed:
    """`always_observed` atoms need no probe: where they make a body false, the gradient is flat."""
    rules, count = list(shape.rules), shape.observed + shape.hidden
    sizes = dict(sorted((rule.choice, len(rule.heads)) for rule in rules if rule.choice is not None))
    inputs = range(count + 1, count + shape.inputs + 1)
    rules += [Rule((atom,), (), choice) for choice, atom in enumerate(inputs, len(sizes))]
    conditions = _conditions(shape, always_observed)
    first_atom, first_choice = count + shape.inputs + 1, len(sizes) + shape.inputs
    numbers = {condition: number for number, condition in enumerate(dict.fromkeys(conditions.values()))}
    for condition, number in numbers.items():
        rules += [Rule((first_atom + number,), tuple(body), first_choice + number) for body in condition]
    heads = [*sizes.values(), *[1] * (shape.inputs + len(numbers))]
    even = {size: Distribution([Fraction(1, size + 1)] * size) for size in set(heads)}
    silent = [Observation("a probe", first_atom + number, False) for number in numbers.values()]
    return Probed(
        GroundProgram(first_atom + len(numbers) - 1, {}, rules, [even[size] for size in heads], (), silent),
        [*range(1, shape.observed + 1), *inputs],
        [first_choice + numbers[conditions[c]] if c in conditions else NO_PROBE for c in sizes],
    )


def _conditions(shape: Shape, always_observed: Container[int]) -> dict[int, Condition]:
    """What must hold for a learned choice to matter. A weaker condition is sound too, and only slower."""
    program = GroundProgram(shape.observed + shape.hidden + shape.inputs, {}, shape.rules, ())
    cycle = {atom: number for number, atoms in enumerate(cycles(program)) for atom in atoms}
    readers = _switches(program, shape)
    bodies: dict[int, set[frozenset[int]]] = {}
    for rule in shape.rules:
        if rule.choice is None or not shape.learned[rule.choice]:
            continue
        heads = list(filter(None, rule.heads))
        is_switch = all(head in readers for head in heads)
        for user in [readers[head] for head in heads] if is_switch else [rule]:
            # An atom on a cycle through the head would be costly to compile, and two switches in one body
            # must not each excuse the other.
            own = {cycle[head] for head in user.heads if head in cycle}
            kept = (x for x in user.body if abs(x) not in always_observed and cycle.get(abs(x)) not in own)
            body = frozenset(x for x in kept if not (is_switch and abs(x) in readers))
            bodies.setdefault(rule.choice, set()).add(body)
    return {choice: frozenset(options) for choice, options in bodies.items() if all(options)}


def _switches(program: GroundProgram, shape: Shape) -> dict[int, Rule]:
    """The hidden learned facts that one rule reads, as `p` in `alarm :- burglary, p`, each with that rule."""
    readers: dict[int, list[Rule]] = {}
    for rule in program.rules:
        for literal in rule.body:
            readers.setdefault(abs(literal), []).append(rule)
    return {
        atom: readers[atom][0]
        for atom, (rule, *others) in program.definitions.items()
        if not (others or rule.body or rule.choice is None) and shape.learned[rule.choice]
        if atom > shape.observed and len(readers[atom]) == 1
    }
