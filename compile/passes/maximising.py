"""Rewritings after which a maximum simply ranges over some of the choices, whatever the rules do."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from compile.program.choices import is_fact
from compile.program.columns import EVEN, NO_CHOICE
from compile.program.dependency import dependencies
from compile.program.ground import Distribution, GroundProgram, Observation, Rule
from compile.program.ragged import Ints
from compile.program.searches import components, reachable, reverse

HOLDS = 0  # the outcome in which a probabilistic fact is true


class Rewritten(NamedTuple):
    """A program with more choices, after its own. `choices` has one for each item that it was made for."""

    program: GroundProgram
    choices: Ints


def guarded_choices(program: GroundProgram) -> list[int]:
    """The choices that are made only where some body holds."""
    table = program.table
    return list(
        np.setdiff1d(table.choices, np.append(table.choices[table.bodies.lengths == 0], [NO_CHOICE])).tolist()
    )


def with_tolls(program: GroundProgram, guarded: Collection[int]) -> Rewritten:
    """Let these choices be made in every world, and keep which world is the most probable.

    Where no body of a choice holds, it should weigh 1, but now takes its best outcome. To even that out, the
    other worlds pay the same: a new fact holds just where the choice counts, with the odds of that outcome.
    """
    rewriting, made = _Rewriting(program), {}
    for choice in guarded:
        made[choice], chances = rewriting.atom(), program.choices[choice]
        best = max(*chances.probabilities, chances.rest)
        rewriting.mirror(made[choice], Distribution([best / (1 + best)]))
    rewriting.rules += [
        Rule((made[rule.choice],), rule.body) for rule in program.rules if rule.choice in made
    ]
    return Rewritten(rewriting.program(), len(program.choices) + np.arange(len(made)))


def with_guesses(program: GroundProgram) -> Rewritten:
    """Give each query a choice that `HOLDS` just where it does. No two queries may have the same atom.

    A query that is no probabilistic fact gets an even guess, and the evidence that the guess is right. Rules
    then read the guess, which parts them from all that is beneath the query. On a cycle they may not, since
    a guess could support itself.
    """
    rewriting, on_cycle = _Rewriting(program), dependencies(program).on_cycle
    uses, choices, stand_ins = np.bincount(program.table.choices + 1)[1:], [], dict[int, int]()
    for _, atom in program.queries:
        rules = program.definitions.get(atom)
        if rules and is_fact(program, atom) and uses[rules[0].choice] == 1:
            choices.append(rules[0].choice)
            continue
        choices.append(len(rewriting.choices))
        guess = rewriting.mirror(atom, EVEN)
        if not on_cycle[atom]:
            stand_ins |= {atom: guess, -atom: -guess}
    rewriting.rules[: len(program.rules)] = [
        rule._replace(body=tuple([stand_ins.get(x, x) for x in rule.body])) for rule in program.rules
    ]
    return Rewritten(replace(rewriting.program(), queries=()), np.array(choices, int))


def stages_of(program: GroundProgram, maximised: Ints) -> dict[int, int]:
    """A rank for each choice, such that taking maxima and sums in that order is right.

    Given the maximised choices, the evidence falls into groups that share no other choice. A group's sums may
    come as soon as the maximised choices that it reads have, since they are then a factor of their own.
    """
    graph, choices = dependencies(program), program.table.choices
    summing = np.flatnonzero((choices != NO_CHOICE) & ~np.isin(choices, maximised))
    is_random = reachable(reverse(graph.edges), graph.first_rule + summing)
    links = graph.edges.keep(is_random[graph.edges.values])
    size = len(graph.edges)
    ends = (
        np.append(links.owners, graph.first_rule + summing),
        np.append(links.values, size + choices[summing]),
    )
    labels, groups = components(size + len(program.choices), *ends), dict[int, list[int]]()
    for seen in program.evidence:
        groups.setdefault(int(labels[seen.atom]), []).append(seen.atom)
    stages, met, is_maximised = dict[int, int](), set[int](), set(maximised.tolist())
    for number, pending in enumerate(groups.values()):
        for atom in pending:
            for rule in () if atom in met else program.definitions.get(atom, ()):
                pending += map(abs, rule.body)
                if rule.choice is not None:
                    stages.setdefault(rule.choice, 2 * number + (rule.choice not in is_maximised))
            met.add(atom)
    return stages


class _Rewriting:
    def __init__(self, program: GroundProgram) -> None:
        self._program, self._count, self._evidence = program, program.atom_count, list(program.evidence)
        self.rules, self.choices = list(program.rules), list(program.choices)

    def atom(self) -> int:
        self._count += 1
        return self._count

    def mirror(self, atom: int, chances: Distribution) -> int:
        """A new probabilistic fact, which is observed to agree with the atom."""
        fact, agree = self.atom(), self.atom()
        self.rules += [
            Rule((fact,), (), len(self.choices)),
            Rule((agree,), (fact, atom)),
            Rule((agree,), (-fact, -atom)),
        ]
        self.choices.append(chances)
        self._evidence.append(Observation("", agree, True))
        return fact

    def program(self) -> GroundProgram:
        return replace(
            self._program,
            atom_count=self._count,
            rules=self.rules,
            choices=self.choices,
            evidence=self._evidence,
        )
