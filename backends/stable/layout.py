"""The variables of an answer-set program's diagram, and their vtree."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from compile.graphs.decomposition import ROOT, Decomposition, decompose
from compile.program.extended import weight_rules
from compile.program.ground import NO_HEAD, GroundProgram, WeightRule

LARGEST_CLIQUE = 6  # the members of a longer rule are joined to a hub, and not to each other
MAX_COUNTER_IN_A_TREE = 8  # values; a counter with more is far smaller along a line
PATIENCE = 0.2

Vertex: TypeAlias = Hashable  # an atom, ("choice", number), or a hub


@dataclass(frozen=True)
class Layout:
    tree: Decomposition  # over the slots, which are the vertices cut up so that each has one variable at most
    variables: Mapping[int, int]  # the variable of a slot. They are numbered from the top of the tree down.
    owned: Mapping[Vertex, Sequence[int]]  # the variables of a vertex
    depth: Mapping[Vertex, int]  # its place in that same numbering of the vertices
    rank: Mapping[Vertex, int]  # its place in the order of elimination


def lay_out(program: GroundProgram, demand: Mapping[Vertex, int], linear: bool) -> Layout:
    """`demand` says how many variables a vertex needs. A `linear` vtree makes the diagram an ordered one."""
    numbers: dict[Vertex, int] = {vertex: number for number, vertex in enumerate(demand)}
    cliques = [[numbers.setdefault(v, len(numbers)) for v in clique] for clique in _cliques(program)]
    vertices = list(numbers) or [NO_HEAD]
    found = decompose(len(vertices), cliques, patience=PATIENCE)
    downwards = _top_down(found, [demand.get(vertex, 0) for vertex in vertices])
    parent: list[int] = []
    variables, owned, lowest = dict[int, int](), dict[Vertex, list[int]](), {ROOT: ROOT}
    for number in downwards:
        above, vertex = len(parent) - 1 if linear else lowest[found.parent[number]], vertices[number]
        owned[vertex] = [len(variables) + 1 + index for index in range(demand.get(vertex, 0))]
        variables.update(enumerate(owned[vertex], len(parent)))
        parent += [above, *range(len(parent), len(parent) + len(owned[vertex]) - 1)]
        lowest[number] = len(parent) - 1
    return Layout(
        Decomposition(range(len(parent))[::-1], parent, found.width, found.cost),
        variables,
        owned,
        {vertices[number]: place for place, number in enumerate(downwards)},
        {vertices[number]: place for place, number in enumerate(found.order)},
    )


def has_long_counter(program: GroundProgram) -> bool:
    return any(
        min(rule.bound, sum(rule.weights) - rule.bound, len(rule.body)) > MAX_COUNTER_IN_A_TREE
        for rule in program.extended
        if type(rule) is WeightRule
    )


def _cliques(program: GroundProgram) -> Iterator[list[Vertex]]:
    for rule in program.rules:
        shared = [] if rule.choice is None else [("choice", rule.choice)]
        yield from _joined({*rule.heads, *map(abs, rule.body), *shared} - {NO_HEAD}, rule[:3])
    for other in program.extended:
        if type(other) is not WeightRule:
            yield from _joined({*other.heads, *map(abs, other.body)}, other)
    for (body, _), group in weight_rules(program).items():
        yield from ([("counter", body), atom] for atom in (*map(abs, body), *(rule.head for rule in group)))
    for atom in program.targets:
        yield [atom]


def _joined(members: Collection[Vertex], hub: Vertex) -> list[list[Vertex]]:
    ordered = sorted(members, key=lambda member: (type(member) is tuple, member))
    return [ordered] if len(ordered) <= LARGEST_CLIQUE else [[hub, member] for member in ordered]


def _top_down(decomposition: Decomposition, demand: Sequence[int]) -> list[int]:
    """Each vertex before its subtrees, and the largest of those last, so that few are open at a time."""
    sizes, children = list(demand), dict[int, list[int]]()
    for vertex in decomposition.order:
        children.setdefault(above := decomposition.parent[vertex], []).append(vertex)
        if above != ROOT:
            sizes[above] += sizes[vertex]
    order, pending = [], [ROOT]
    while pending:
        order.append(vertex := pending.pop())
        pending += sorted(children.get(vertex, ()), key=lambda child: (sizes[child], child), reverse=True)
    return order[1:]
