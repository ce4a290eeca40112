"""Choices as facts of which exactly one holds, so that binary variables weigh whole outcomes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, count
from typing import NamedTuple

from compile.program.columns import EVEN
from compile.program.ground import NO_HEAD, GroundProgram, Observation, Rule

UNWEIGHTED = -1


class OneHot(NamedTuple):
    """The program's probabilities mean nothing. `columns` gives the weight of each of its outcomes, as an
    outcome column of the original program, or `UNWEIGHTED` for a weight of 1.
    """

    program: GroundProgram
    columns: list[int]


def one_hot(program: GroundProgram, choices: Collection[int]) -> OneHot:
    """Give each outcome of these choices a fact, and add the evidence that exactly one holds."""
    starts = list(accumulate((len(chances.floats) for chances in program.choices), initial=0))
    columns, atoms = list(range(starts[-1])), count(program.atom_count + 1)
    rules, distributions, broken = [], list(program.choices), list[int]()
    makers: dict[int, list[Rule]] = {}
    for rule in program.rules:
        if rule.choice in choices and rule.choice is not None:
            makers.setdefault(rule.choice, []).append(rule)
        else:
            rules.append(rule)
    for choice, own in makers.items():
        facts = [next(atoms) for _ in program.choices[choice].floats]
        for outcome, fact in enumerate(facts):
            rules.append(Rule((fact,), (), len(distributions), own[0].location))
            distributions.append(EVEN)
            columns += [starts[choice] + outcome, UNWEIGHTED]
        rules += _exactly_one(facts, own, atoms, broken)
    evidence = [*program.evidence, *(Observation("", atom, False) for atom in broken)]
    changed = replace(program, atom_count=next(atoms), rules=rules, choices=distributions, evidence=evidence)
    return OneHot(changed, columns)


def _exactly_one(
    facts: Sequence[int], makers: Sequence[Rule], atoms: Iterator[int], broken: list[int]
) -> Iterator[Rule]:
    """The choice's rules over its facts. The atoms that must be false are added to `broken`."""

    def forbid(*body: int) -> Rule:
        broken.append(next(atoms))
        return Rule((broken[-1],), body)

    none_yet: tuple[int, ...] = ()
    for outcome, fact in enumerate(facts):
        for heads, body, _, location in makers:
            if outcome < len(heads) and heads[outcome] != NO_HEAD:
                # Reading `none_yet` keeps formulas small before the evidence is joined to them.
                yield Rule((heads[outcome],), (*body, *none_yet, fact), None, location)
        yield from (forbid(fact, -atom) for atom in none_yet)
        earlier, none_yet = none_yet, (next(atoms),)
        yield Rule(none_yet, (*earlier, -fact))
    broken.extend(none_yet)
