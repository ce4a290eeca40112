"""Ordered diagrams as sums, and as layers for the passes that keep more than one number for a node."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from backends.circuit.layers import ONE, ZERO, Terms
from backends.sdd.bdd import FALSE, TRUE, Graph
from backends.sdd.manager import FIRST_LITERAL, Sums
from compile.program.ragged import Ragged
from compile.program.searches import reachable


class Layer(NamedTuple):
    """For each of its nodes, the index in the next layer if the variable is true, and if it is false."""

    variable: int
    high: list[int]
    low: list[int]


class Layers(NamedTuple):
    layers: list[Layer]  # from the top; the first has a node for each root
    leaves: list[tuple[bool, ...]]


def as_sums(graph: Graph) -> Sums:
    inner = np.flatnonzero(
        reachable(Ragged.from_matrix(graph.children.T), graph.roots) & (graph.variables >= 0)
    )
    names = np.zeros(len(graph.variables), np.int32)
    names[[FALSE, TRUE]], names[inner] = (ZERO, ONE), ~np.arange(len(inner))
    values, owners = np.nonzero(graph.children[:, inner] != FALSE)
    literals = FIRST_LITERAL + 2 * graph.variables[inner[owners]] + 1 - values
    return Sums(Terms(owners, literals, names[graph.children[values, inner[owners]]]), names[graph.roots])


def layers_of(graph: Graph, groups: Iterable[Sequence[int]], together: bool) -> Iterator[Layers]:
    """The layers under each group of nodes. Unread variables get none.

    If the group is walked `together`, then each node of a layer stands for a node of each member.
    """
    tested, (lows, highs) = [inf, inf, *graph.variables[2:].tolist()], graph.children.tolist()
    for group in groups:
        current, layers = [tuple(group)] if together else [(node,) for node in group], []
        while (variable := min(tested[node] for nodes in current for node in nodes)) < inf:
            places: dict[tuple[int, ...], int] = {}
            sides = (
                [tuple([side[n] if tested[n] == variable else n for n in nodes]) for nodes in current]
                for side in (highs, lows)
            )
            high, low = ([places.setdefault(child, len(places)) for child in side] for side in sides)
            layers.append(Layer(int(variable), high, low))
            current = list(places)
        yield Layers(layers, [tuple([node == TRUE for node in nodes]) for nodes in current])
