"""Guesses that form a matrix, quantified one row at a time.

Let each worker take one task at most, and ask whether all tasks can be done. No diagram of the assignments is
small, since it must remember which tasks are taken. But give a variable to "task T is done by one of the
first W workers". Whether the later workers can finish is then a small function of those variables, and
quantifying the guesses of worker W turns it into the same function for W - 1.

The variables must be in the order of the columns for this. See Bryant and Heule, "Generating extended
resolution proofs with a BDD-based SAT solver" (2021), who refute the pigeonhole formulas in that way.
"""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import count, pairwise
from typing import NamedTuple

from backends.protocol import Unsuitable
from compile.monitor import Monitor
from compile.passes.normalising import without_weight_rules
from compile.program.extended import skeleton
from compile.program.ground import GroundProgram, Rule, WeightRule
from compile.program.structure import body_atoms, components

SHORTEST_ROW = 4  # of guesses. A narrower matrix is small in any good order.
STATE_SECONDS = 1e-4  # of a counter that is unfolded


class Rows(NamedTuple):
    program: GroundProgram  # with the same stable models, in which what spans the rows is a chain
    ranks: Mapping[int, int]  # the last row that each atom depends on, from 1
    columns: list[int]  # the atoms that join a single guess to earlier rows, from the bottom up
    links: dict[int, int]  # the atoms that a later row reads, each with a guess that it belongs beside


def in_rows(program: GroundProgram, monitor: Monitor) -> Rows:
    rows = _rows(program)
    if len({*rows.values()} - {0}) < 2:
        raise Unsuitable("the guesses form no matrix")
    program = _unfolded(program, _ranks(program, rows), monitor)
    program = _chained(program, _ranks(program, rows))
    outline, ranks = skeleton(program), _ranks(program, rows)
    own = {atom: [atom] for atom in rows}  # up to two of the guesses that an atom reads in its own row
    columns, links = list[int](), dict[int, int]()
    for atom, rank in ranks.items():
        read = body_atoms(outline, atom)
        own.setdefault(atom, sorted({g for a in read if ranks[a] == rank for g in own.get(a, ())})[:2])
        if earlier := [other for other in read if 0 < ranks[other] < rank]:
            columns += [atom] if len(own[atom]) == 1 else []
            links |= {other: min(own[other], default=other) for other in earlier}
    if not links:
        raise Unsuitable("the rows of guesses are independent")
    return Rows(program, ranks, columns, links)


def _rows(program: GroundProgram) -> dict[int, int]:
    """The heads of choice rules and disjunctions are in one row if their bodies begin with the same goal.

    A goal that most of them have tells no rows apart. The guesses of short rows get 0, and go last.
    """

    def spelt_out(goal: int) -> tuple[int, ...]:
        """clingo gives the body of a rule with bounds an atom of its own."""
        own = program.definitions.get(goal, ())
        return own[0].body if len(own) == 1 and own[0].choice is None else (goal,)

    numbers, rows = dict[Hashable, int](), dict[int, int]()
    free = [rule for rule in program.extended if type(rule) is not WeightRule]
    bodies = [[inner for goal in rule.body for inner in spelt_out(goal)] for rule in free]
    uses = Counter(goal for body in bodies for goal in set(body))
    for rule, body in zip(free, bodies, strict=True):
        first = next((goal for goal in body if 2 * uses[goal] <= len(free)), rule)
        row = numbers.setdefault(first, len(numbers) + 1)
        rows |= {head: row for head in rule.heads if head not in rows}
    sizes = Counter(rows.values())
    return {head: row * (sizes[row] >= SHORTEST_ROW) for head, row in rows.items()}


def _ranks(program: GroundProgram, rows: Mapping[int, int]) -> dict[int, int]:
    """Of all the atoms, from the bottom up."""
    outline, ranks = skeleton(program), dict[int, int]()
    for component in components(outline, [*program.targets, *outline.definitions]):
        read = (ranks.get(other, 0) for atom in component for other in body_atoms(outline, atom))
        ranks |= dict.fromkeys(component, max([*read, *(rows.get(atom, 0) for atom in component)]))
    return ranks


def _unfolded(program: GroundProgram, ranks: Mapping[int, int], monitor: Monitor) -> GroundProgram:
    """A counter over several rows becomes rules, which count the rows in turn."""
    kept, spanning = [], []
    for rule in program.extended:
        if type(rule) is WeightRule and len({ranks[abs(goal)] for goal in rule.body} - {0}) > 1:
            monitor.spend(
                STATE_SECONDS * len(rule.body) * min(rule.bound, sum(rule.weights) - rule.bound + 1)
            )
            terms = sorted(zip(rule.body, rule.weights, strict=True), key=lambda term: -ranks[abs(term[0])])
            body, weights = zip(*terms, strict=True)
            spanning.append(rule._replace(body=body, weights=weights))
        else:
            kept.append(rule)
    return replace(without_weight_rules(replace(program, extended=spanning)), extended=kept)


def _chained(program: GroundProgram, ranks: Mapping[int, int]) -> GroundProgram:
    """An atom with certain rules in several rows gets an atom for "by one of the rows so far" in each."""
    rules, fresh = [rule for rule in program.rules if rule.choice is not None], count(program.atom_count + 1)
    for atom, own in program.definitions.items():
        bodies = [(max([ranks[abs(g)] for g in r.body], default=0), r.body) for r in own if r.choice is None]
        order = sorted({rank for rank, _ in bodies})
        heads = dict(zip(order[:-1], fresh, strict=False)) | dict.fromkeys(order[-1:], atom)
        rules += [Rule((later,), (earlier,)) for earlier, later in pairwise(heads.values())]
        rules += [Rule((heads[rank],), body) for rank, body in bodies]
    return replace(program, atom_count=next(fresh) - 1, rules=rules)
