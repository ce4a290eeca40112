"""Ordered diagrams as layers of arrays, for the passes that keep more than one number for a node."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from backends.sdd.manager import Manager, Sdd

Nodes: TypeAlias = tuple[Sdd, ...]  # a node of each of several diagrams, which are walked together


class Layer(NamedTuple):
    """For each of its nodes, the index in the next layer if the variable is true, and if it is false."""

    variable: int
    high: list[int]
    low: list[int]


class Layers(NamedTuple):
    layers: list[Layer]  # from the top; the first has a node for each root
    leaves: list[tuple[bool, ...]]


def layers_of(manager: Manager, roots: Sequence[Nodes]) -> Layers:
    """The vtree must be right-linear, with the variables in their order. Unread variables get no layer."""
    decisions: dict[int, tuple[int, Sdd, Sdd]] = {}

    def decision(node: Sdd) -> tuple[int, Sdd, Sdd]:
        if node.id not in decisions:
            decisions[node.id] = _decision(manager, node)
        return decisions[node.id]

    def children(nodes: Nodes, variable: int, side: int) -> Iterator[Sdd]:
        return (found[side] if (found := decision(node))[0] == variable else node for node in nodes)

    current, layers, end = list(roots), [], manager.variable_count + 1
    while (variable := min((decision(node)[0] for nodes in current for node in nodes), default=end)) < end:
        places, following = dict[tuple[int, ...], int](), list[Nodes]()
        layers.append(layer := Layer(variable, [], []))
        for side, indices in ((1, layer.high), (2, layer.low)):
            for nodes in current:
                child = tuple(children(nodes, variable, side))
                indices.append(places.setdefault(tuple([node.id for node in child]), len(places)))
                if len(places) > len(following):
                    following.append(child)
        current = following
    return Layers(layers, [tuple(bool(node.is_true()) for node in nodes) for nodes in current])


def _decision(manager: Manager, node: Sdd) -> tuple[int, Sdd, Sdd]:
    if node.is_decision():
        (prime, first), (_, second) = node.elements()
        literal = prime.literal
    elif node.is_literal():
        literal, first, second = node.literal, manager.true, manager.false
    else:
        return manager.variable_count + 1, node, node
    return (literal, first, second) if literal > 0 else (-literal, second, first)
