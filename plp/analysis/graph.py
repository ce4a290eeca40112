"""The dependency graph that users see, of predicates or of ground atoms, and what its signs decide.

`plp check` reports on it, `plp graph` draws it, and errors quote its cycles. It is networkx's, which is slow
to import, so a query loads this module only to word an error or a warning.

Each check gives a counterexample, or nothing if the property holds.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import networkx as nx

from compile.graphs.components import is_balanced
from compile.program.ground import GroundProgram
from compile.program.structure import cycles
from compile.source import Location
from plp.analysis.report import Counterexample, Place, Step, described
from plp.language.dependencies import dependencies
from plp.language.goals import calls, is_builtin
from plp.language.printing import show, show_indicator
from plp.language.program import Program
from plp.language.terms import indicator, split_sign

INNER_GOAL = "an inner goal"  # an atom that grounding has made up

SignedGraph: TypeAlias = "nx.MultiDiGraph[Any]"
Edge: TypeAlias = tuple[Any, Any, int]
State: TypeAlias = tuple[Any, bool]  # a node, and whether the path to it has an odd number of negations


class Dependencies(NamedTuple):
    """An edge runs from a head to a goal, and has the `location` of a clause.

    Its key is the number of negations around the goal: 0, 1 for any odd number, or 2 for any other even one.
    """

    graph: SignedGraph
    name: Callable[[Any], str]

    def on_cycles(self) -> list[Any]:
        return [node for component in _cyclic_components(self.graph) for node in component]

    def cycle(self) -> Counterexample:
        return self._steps(_cycle(self.graph, lambda _: True))

    def negative_cycle(self) -> Counterexample:
        return self._steps(_cycle(self.graph, bool))

    def positive_cycle(self) -> Counterexample:
        return self._steps(_cycle(self._positive(), lambda _: True))

    def positive_cycle_through(self, pairs: Iterable[tuple[Any, Any]]) -> Counterexample:
        """A positive cycle through both nodes of some pair."""
        graph = self._positive()
        home = {node: component[0] for component in _cyclic_components(graph) for node in component}
        for one, other in pairs:
            if one in home and home[one] == home.get(other):
                if one == other:
                    other = next(node for node in graph[one] if home.get(node) == home[one])
                walk = nx.shortest_path(graph, one, other) + nx.shortest_path(graph, other, one)[1:]
                return self._steps([(u, v, 0) for u, v in pairwise(walk)] or [(one, one, 0)])
        return ()

    def odd_cycle(self) -> Counterexample:
        for component in _cyclic_components(self.graph):
            if not is_balanced(component, lambda node: _signed(self.graph.edges(node, keys=True))):
                walk = _paths(self.graph.subgraph(component), component[0])
                return self._steps(_odd_part(_path_to(walk, (component[0], True))))
        return ()

    def paths_of_both_signs(self) -> Counterexample:
        """An even and an odd path between the same two nodes. The even one may have no steps."""
        for root in _suspect_roots(self.graph):
            paths = _paths(self.graph, root)
            for node, odd in paths:
                if odd and (node, False) in paths:
                    one, other = _path_to(paths, (node, False)), _path_to(paths, (node, True))
                    shared = next(
                        (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None
                    )
                    start = min(len(one), len(other)) if shared is None else shared
                    return self._steps(one[start:], other[start:])
        return ()

    def strata(self) -> list[list[Any]]:
        """Each node as low as it can be: above all that it negates. There must be no negative cycle."""
        condensed = nx.condensation(nx.DiGraph(self.graph))
        component, levels = condensed.graph["mapping"], dict[int, int]()
        for index in reversed(list(nx.topological_sort(condensed))):
            edges = self.graph.edges(condensed.nodes[index]["members"], keys=True)
            below = (levels[component[v]] + bool(key) for _, v, key in edges if component[v] != index)
            levels[index] = max(below, default=0)
        strata: list[list[Any]] = [[] for _ in set(levels.values())]
        for node in self.graph:
            strata[levels[component[node]]].append(node)
        return strata

    def _positive(self) -> SignedGraph:
        return nx.MultiDiGraph(
            (u, v, 0, {}) for u, v, negations in self.graph.edges(keys=True) if not negations
        )

    def _steps(self, *paths: list[Edge]) -> Counterexample:
        def step(head: Hashable, goal: Hashable, negations: int) -> Step:
            location = self.graph.edges[head, goal, negations]["location"]
            return Step(self.name(head), self.name(goal), int(negations), location and Place.of(location))

        return tuple(_without_inner_goals([step(*edge) for edge in path]) for path in paths if path)


# These are properties of the ground instances. They hold if they hold of the predicates.
LOCAL: dict[str, Callable[[Dependencies], Counterexample]] = {
    "locally stratified": Dependencies.negative_cycle,
    "tight": Dependencies.positive_cycle,
    "order-consistent": Dependencies.odd_cycle,
}


def of_predicates(program: Program) -> Dependencies:
    found = dependencies(program)
    edges = ((head, *dependency) for head in found for dependency in found[head])
    return Dependencies(signed_graph(found, edges), show_indicator)


def of_written_atoms(program: Program) -> Dependencies:
    """For a propositional program, which is its own ground program."""
    defined = set(program.predicates)
    edges = (
        (head, goal, negations + (not positive), clause.location)
        for clause in program.clauses
        if clause.body and not clause.is_question
        for head, positive in map(split_sign, clause.heads)
        for goal, negations in calls(clause.body)
        if indicator(goal) in defined or not is_builtin(indicator(goal))
    )
    return Dependencies(signed_graph((), edges), show)


def of_ground_cycles(program: GroundProgram) -> Dependencies:
    """Only the atoms that lie on cycles, since a networkx graph of millions of rules would be too heavy."""
    return of_ground_atoms(program, [atom for component in cycles(program) for atom in component])


def of_ground_atoms(program: GroundProgram, atoms: Collection[int]) -> Dependencies:
    edges = (
        (atom, abs(literal), int(literal < 0), rule.location)
        for atom in atoms
        for rule in program.definitions[atom]
        for literal in rule.body
    )
    return Dependencies(signed_graph(atoms, edges), lambda atom: program.names.get(atom, INNER_GOAL))


def describe_cycle(program: GroundProgram, component: Collection[int], *, negative: bool) -> str:
    """A short cycle among these atoms, through negation if `negative`, with a line for each step."""
    graph = of_ground_atoms(program, component)
    return "\n".join(described((graph.negative_cycle() if negative else graph.cycle())[0]))


def signed_graph(
    nodes: Iterable[Hashable], edges: Iterable[tuple[Hashable, Hashable, int, Location | None]]
) -> SignedGraph:
    graph: SignedGraph = nx.MultiDiGraph()
    graph.add_nodes_from(nodes)
    for head, goal, negations, location in edges:
        if not graph.has_edge(head, goal, key := negations and 2 - negations % 2):
            graph.add_edge(head, goal, key, location=location)
    return graph


def _without_inner_goals(cycle: list[Step]) -> tuple[Step, ...]:
    first = next((index for index, step in enumerate(cycle) if step.head != INNER_GOAL), 0)
    steps = [cycle[first]]
    for step in cycle[first + 1 :] + cycle[:first]:
        if step.head == INNER_GOAL:
            steps[-1] = steps[-1]._replace(goal=step.goal, negations=steps[-1].negations + step.negations)
        else:
            steps.append(step)
    return tuple(steps)


def _cyclic_components(graph: SignedGraph) -> list[list[Any]]:
    """In the graph's own order, so that the same program always gets the same counterexample."""
    numbers = {node: n for n, nodes in enumerate(nx.strongly_connected_components(graph)) for node in nodes}
    members: dict[int, list[Any]] = {}
    for node in graph:
        members.setdefault(numbers[node], []).append(node)
    return [nodes for nodes in members.values() if len(nodes) > 1 or graph.has_edge(nodes[0], nodes[0])]


def _cycle(graph: SignedGraph, wanted: Callable[[int], bool]) -> list[Edge]:
    """A shortest cycle through the first wanted edge that is on one."""
    for component in _cyclic_components(graph):
        members = set(component)
        for head, goal, negations in graph.edges(component, keys=True):
            if goal in members and wanted(negations):
                back = pairwise(nx.shortest_path(graph, goal, head))
                return [(head, goal, negations), *((u, v, int(min(graph[u][v]))) for u, v in back)]
    return []


def _signed(edges: Iterable[Edge]) -> Iterator[State]:
    return ((goal, negations == 1) for _, goal, negations in edges)


def _paths(graph: SignedGraph, root: Hashable) -> dict[State, Edge | None]:
    """The last edge of a shortest walk from the root to each state, nearest first."""
    paths: dict[State, Edge | None] = {(root, False): None}
    queue = list(paths)
    for node, odd in queue:
        for edge in graph.edges(node, keys=True):
            if (state := (edge[1], odd ^ (edge[2] == 1))) not in paths:
                paths[state] = edge
                queue.append(state)
    return paths


def _path_to(paths: dict[State, Edge | None], state: State) -> list[Edge]:
    backwards = []
    while edge := paths[state]:
        backwards.append(edge)
        state = edge[0], state[1] ^ (edge[2] == 1)
    return backwards[::-1]


def _odd_part(walk: list[Edge]) -> list[Edge]:
    """The first cycle of a shortest odd closed walk. Were it even, the walk could do without it."""
    left: dict[Hashable, int] = {}
    for index, (head, goal, _) in enumerate(walk):
        left[head] = index
        if goal in left:
            return walk[left[goal] : index + 1]
    return walk


def _suspect_roots(graph: SignedGraph) -> Iterator[Hashable]:
    """Nodes that between them reach every node, less the parts of the graph that have a signing.

    A signing splits the nodes in two so that just the negative edges cross, and so makes a part strict.
    """

    def neighbours(node: Hashable) -> Iterator[State]:
        yield from _signed(graph.edges(node, keys=True))
        yield from _signed((v, u, negations) for u, v, negations in graph.in_edges(node, keys=True))

    parts = map(list, nx.weakly_connected_components(graph))
    suspects = {node for part in parts if not is_balanced(part, neighbours) for node in part}
    on_cycles = {component[0] for component in _cyclic_components(graph)} if suspects else set()
    return (node for node in graph if node in suspects and (node in on_cycles or not graph.pred[node]))
