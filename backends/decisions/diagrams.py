"""The expected utility as one diagram, from the circuit of a sweep or of a binary decision diagram.

Each product in such a circuit is a node times the weight of some outcomes of one choice. So the circuit is
a graph with weighted edges, and a query's probability is the sum of its paths.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from backends import registry
from backends.circuit.layers import ONE, ZERO, Terms
from backends.circuit.model import FIRST_WEIGHT, CircuitModel
from backends.decisions.problem import Problem
from backends.model import Request
from backends.numbers import Rationals
from backends.sdd import functions
from backends.sdd.orders import Walk, heights_of
from compile.monitor import Monitor
from compile.program.ground import NO_HEAD, GroundProgram, Query, Rule
from compile.program.ragged import Ints, Ragged
from compile.program.searches import reachable
from compile.program.structure import components, restrict

START, END = -1, -2
TERM_SECONDS = 8e-6  # to make an edge of it, and to bound the nodes' worth

Rational: TypeAlias = Any  # of FLINT
Edges: TypeAlias = list[tuple[Rational, int]]  # each has a weight, and a node


class Diagram(NamedTuple):
    """A node has edges for each option of its decision, or just one list of them. All lead to later nodes.

    A strategy's utility is the weight of the paths that it leaves from the first node to the last.
    The nodes come in *steps*: all those of one decision, and then some of chance.
    """

    nodes: Sequence[Sequence[Edges]]
    starts: Sequence[int]  # the first node of each step
    steps: Ints  # that of each of the problem's decisions, or -1 if it has no node


def swept(problem: Problem, monitor: Monitor) -> Diagram:
    """The paths follow the rules from the facts to the terms, and a node is a state of the sweep."""
    program, values = _without_evidence(problem)
    circuit = registry.module("sweep").build(Request(_with_occasions(program, problem.decisions)), monitor)
    return _diagram(circuit, problem, values, True, monitor)


def compiled(walk: Walk, problem: Problem, monitor: Monitor) -> Diagram:
    """The paths go from the terms to the constant true, and a node is a function of the later choices."""
    program, values = _without_evidence(problem)
    return _diagram(functions.in_order(Request(program), walk, monitor), problem, values, False, monitor)


def _without_evidence(problem: Problem) -> tuple[GroundProgram, list[Fraction]]:
    """A program, and a utility for each of its queries, with the same best strategy if any is allowed.

    A hard constraint is worth more than all else. Other evidence is as probable under every strategy, so
    it may be a condition of each query.
    """
    whole, hard = problem.whole, [constraint.seen for constraint in problem.hard_constraints]
    atoms = [*(term.atom for term in problem.terms), *(seen.atom for seen in hard)]
    penalty, rules, count = problem.penalty, [], whole.atom_count
    values = [*(term.value for term in problem.terms), *(penalty if e.value else -penalty for e in hard)]
    if whole.evidence:
        rules.append(Rule((count + 1,), tuple(e.atom if e.value else -e.atom for e in whole.evidence)))
        rules += [Rule((head,), (count + 1, atom)) for head, atom in enumerate(atoms, count + 2)]
        atoms = [rule.heads[0] for rule in rules[1:]]
        whole = replace(whole, atom_count=count + len(rules), rules=[*whole.rules, *rules])
    program = replace(whole, queries=[Query("a utility", atom) for atom in atoms], evidence=())
    return restrict(program, atoms), values


def _with_occasions(program: GroundProgram, decisions: Sequence[int]) -> GroundProgram:
    """Let each decision be made only where it may matter: where the earlier goals of some reader hold.

    A sweep then takes it after those goals, and a policy for many states needs no state for each policy.
    """
    heights, asked, is_decision = (
        heights_of(program, components(program)),
        set(program.targets),
        set(decisions),
    )
    readers = defaultdict[int, list[Rule]](list)
    for rule in program.rules:
        for goal in rule.body:
            readers[abs(goal)].append(rule)
    decided = {head for rule in program.rules if rule.choice in is_decision for head in rule.heads}
    rules, count = list(program.rules), program.atom_count
    for number, rule in enumerate(program.rules):
        heads = set(rule.heads) - {NO_HEAD}
        if rule.choice not in is_decision or heads & asked:
            continue
        own = [reader for head in sorted(heads) for reader in readers[head]]
        # Goals that are lower than every reader cannot depend on the decision.
        height = min(heights[head] for reader in own for head in reader.heads if head != NO_HEAD)
        bodies = dict.fromkeys(
            tuple(g for g in reader.body if heights.get(abs(g), 0) < height and abs(g) not in decided)
            for reader in own
        )
        if all(bodies):
            count += 1
            rules[number] = rule._replace(body=(*rule.body, count))
            rules += [Rule((count,), body) for body in bodies]
    return replace(program, atom_count=count, rules=rules)


def _diagram(
    circuit: CircuitModel, problem: Problem, values: Sequence[Fraction], is_swept: bool, monitor: Monitor
) -> Diagram:
    owners, left, right = terms = Terms.of(circuit.forward.layers)
    monitor.spend(TERM_SECONDS * len(owners))
    inner, factors = (left, right) if is_swept else (right, left)
    meanings, sizes = _meanings(problem, terms, np.unique(factors)), problem.sizes.tolist()
    is_edge = np.isin(factors, [node for node, own in meanings.items() if own.options and own.weight]) & (
        inner != ZERO
    )
    is_edge &= reachable(Ragged.grouped(owners[is_edge], inner[is_edge], circuit.size), circuit.outputs.true)[
        owners
    ]
    columns = (inner, owners, factors) if is_swept else (owners, inner, factors)
    nodes, places = defaultdict[int, list[Edges]](lambda: [[]]), dict[int, int]()
    for source, target, factor in zip(*(column[is_edge].tolist() for column in columns), strict=True):
        place, options, weight = meanings[factor]
        if place is not None and source not in places:
            nodes[source], places[source] = [[] for _ in range(sizes[place])], place
        for option in options:
            nodes[source][option].append((weight, target))
    for value, node in zip(Rationals().encode(np.array(values)), circuit.outputs.true.tolist(), strict=True):
        if node != ZERO:
            nodes[node if is_swept else START][0].append((value, END if is_swept else node))
    nodes[START if is_swept else ONE][0].append((meanings[ONE].weight, ONE if is_swept else END))
    return _in_order(nodes, places, len(sizes))


class _Meaning(NamedTuple):
    place: int | None  # of a decision among the problem's
    options: Sequence[int]  # under which the edge is there; chance has just the option 0
    weight: Rational


def _meanings(problem: Problem, terms: Terms, factors: Ints) -> dict[int, _Meaning]:
    """What each factor stands for. It is the weight of an outcome, or a sum of those of one choice."""
    choices, (one,) = problem.whole.choice_table, Rationals().encode(np.ones(1))
    found = {ONE: _Meaning(None, [0], one)}
    for node, weight in enumerate(Rationals().weights(choices), FIRST_WEIGHT):
        found[node] = _Meaning(None, [0], weight)
    for place, (choice, size) in enumerate(zip(problem.decisions, problem.sizes.tolist(), strict=True)):
        first, end = FIRST_WEIGHT + choices.weights.offsets[choice : choice + 2]
        options = [[1], [0]] if end - first == size else [*([option] for option in range(size)), []]
        found |= {node: _Meaning(place, own, one) for node, own in enumerate(options, first)}

    def meaning(node: int) -> _Meaning:
        if node not in found:
            start, end = np.searchsorted(terms.owners, np.array([node, node + 1], terms.owners.dtype))
            assert (terms.right[start:end] == ONE).all()
            (place, *_), options, weights = zip(*map(meaning, terms.left[start:end].tolist()), strict=True)
            is_chance = place is None
            found[node] = _Meaning(
                place, [0] if is_chance else list(chain(*options)), sum(weights) if is_chance else one
            )
        return found[node]

    return {factor: meaning(factor) for factor in [ONE, *factors.tolist()]}


def _in_order(nodes: Mapping[int, list[Edges]], places: Mapping[int, int], count: int) -> Diagram:
    """Chance moves on as soon as it can, and the next decision is the one that was the last to be ready.

    The first node of a decision stands for them all.
    """
    firsts, members = dict[int, int](), defaultdict[int, list[int]](list)
    leaders = {node: firsts.setdefault(place, node) for node, place in places.items()}
    for node, leader in leaders.items():
        members[leader].append(node)
    targets = {node: [leaders.get(t, t) for edges in own for _, t in edges] for node, own in nodes.items()}
    waiting = Counter(chain.from_iterable(targets.values()))
    chance, ready = [START], list[int]()
    order, starts, steps = list[int](), list[int](), np.full(count, -1)
    while chance or ready:
        if (leader := (chance or ready).pop()) in members:
            steps[places[leader]] = len(starts)
            starts.append(len(order))
        order += (own := members.get(leader, [leader]))
        for target in (target for node in own for target in targets.get(node, ())):
            waiting[target] -= 1
            if not waiting[target] and target != END:
                (ready if target in members else chance).append(target)
    assert waiting.total() == waiting[END]
    numbers = {node: number for number, node in enumerate([*order, END])}
    renumbered = [[[(w, numbers[target]) for w, target in edges] for edges in nodes[node]] for node in order]
    return Diagram([*renumbered, [[]]], starts, steps)
