"""Signed dependency graphs, of predicates and of ground atoms, and the cycles that are worth showing."""

from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import pairwise
from typing import Any, TypeAlias

import networkx as nx

from compile.program.ground import GroundProgram
from plp.language.dependencies import dependencies
from plp.language.program import Program

MAX_SHOWN = 12

# An edge runs from a head to what it depends on. It has a `location`, and its key says if it is negative.
SignedGraph: TypeAlias = "nx.MultiDiGraph[Any]"
Edge: TypeAlias = tuple[Hashable, Hashable, bool]


def predicate_graph(program: Program) -> SignedGraph:
    graph: SignedGraph = nx.MultiDiGraph()
    for predicate, found in dependencies(program).items():
        graph.add_node(predicate)
        for dependency in reversed(found):
            graph.add_edge(
                predicate, dependency.on, key=dependency.negations > 0, location=dependency.location
            )
    return graph


def ground_graph(program: GroundProgram, atoms: Collection[int] | None = None) -> SignedGraph:
    graph: SignedGraph = nx.MultiDiGraph()
    for atom in program.definitions if atoms is None else atoms:
        graph.add_node(atom)
        for rule in reversed(program.definitions[atom]):
            for literal in rule.body:
                graph.add_edge(atom, abs(literal), key=literal < 0, location=rule.location)
    return graph


def find_cycle(graph: SignedGraph, negative: bool, starts: Iterable[Hashable] | None = None) -> list[Edge]:
    """A short cycle, through a negative edge if `negative`. It is empty if there is none."""
    component = {node: n for n, nodes in enumerate(nx.strongly_connected_components(graph)) for node in nodes}
    for head, goal, is_negative in graph.edges(starts, keys=True):
        if component[head] == component[goal] and (is_negative or not negative):
            back = pairwise(nx.shortest_path(graph, goal, head))
            return [(head, goal, is_negative), *((u, v, bool(min(graph[u][v]))) for u, v in back)]
    return []


def describe_cycle(graph: SignedGraph, cycle: list[Edge], name: Callable[[Any], str]) -> str:
    """A line for each edge, with the clause that it comes from."""
    lines = []
    for head, goal, is_negative in cycle[:MAX_SHOWN]:
        location = graph.edges[head, goal, is_negative]["location"]
        source = f"    {location.source.name}:{location.line}: {_one_line(location.text)}" if location else ""
        lines.append(f"  {name(head)} depends on {'not ' * is_negative}{name(goal)}{source}")
    more = [f"  and {len(cycle) - MAX_SHOWN:,} more steps"] if len(cycle) > MAX_SHOWN else []
    return "\n".join(lines + more)


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 80 else f"{line[:77]}..."
