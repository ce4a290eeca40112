"""Pictures of a program, in one visual language. Every arrow runs from a cause to its effect."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import graphviz
import networkx as nx

from compile.errors import LimitError
from compile.graphical.naming import AUXILIARY
from compile.graphical.theory import BOOLEAN, TRUE, Theory, Variable
from plp.analysis.graph import SignedGraph, of_predicates
from plp.grounding.grounder import ground_as_written
from plp.interchange.exporting import Subject, chain_graph_of, network_of
from plp.interchange.rendering import Drawing
from plp.language.printing import show_atom, show_indicator
from plp.language.terms import indicator, split_sign

MAX_LINES = 1_000_000  # undirected edges, which grow with the square of a component
MAX_LABEL = 60
MAX_ABREAST = 8  # roots or leaves: more fit better in a column, since labels are wide

Role = Literal["random", "derived", "certain", "gate"]

_RED, _GREY = "#b3261e", "#5b6570"
_NODES: dict[Role, dict[str, str]] = {
    "random": {"shape": "ellipse", "style": "filled", "fillcolor": "#fdf0d5", "color": "#b07d12"},
    "derived": {"shape": "box", "style": "filled,rounded", "fillcolor": "#e3eef8", "color": "#1f5f99"},
    "certain": {"shape": "box", "style": "filled", "fillcolor": "#eeeeee", "color": "#999999"},
    "gate": {"shape": "circle", "style": "filled", "fillcolor": "white", "color": _GREY, "fontsize": "9"}
    | {"fixedsize": "true", "width": "0.32", "height": "0.32"},
}
_NEGATIVE = {"style": "dashed", "color": _RED, "fontcolor": _RED, "label": " not"}
_LINE = {"dir": "none", "color": "#1f5f99", "penwidth": "1.6"}
_FRAME = {"style": "filled,rounded", "fillcolor": "#f6f9fc", "color": "#a9c0d6"}
_NEGATIVE_FRAME = _FRAME | {"fillcolor": "#fdf3f2", "color": _RED}


class Node(NamedTuple):
    label: str
    role: Role
    detail: str = ""  # a second line
    is_auxiliary: bool = False
    is_observed: bool = False


AND, OR = Node("and", "gate"), Node("or", "gate")


class Canvas:
    def __init__(self, nodes: Mapping[Hashable, Node]) -> None:
        self._graph = graphviz.Digraph(
            graph_attr={"nodesep": "0.3", "ranksep": "0.45", "pad": "0.1"},
            node_attr={"fontname": "Helvetica", "fontsize": "12", "height": "0.4", "width": "0.5"},
            edge_attr={"fontname": "Helvetica", "fontsize": "10", "arrowsize": "0.7", "color": _GREY},
        )
        # Nodes go by number, since DOT reads a colon in a name as a port.
        self._ids = {key: str(number) for number, key in enumerate(nodes)}
        self._has_gates = any(node.role == "gate" for node in nodes.values())
        self._edges: list[tuple[Hashable, Hashable]] = []
        for key, node in nodes.items():
            self._graph.node(self._ids[key], _label(node), **_style(node))

    def edges(self, pairs: Iterable[tuple[Hashable, Hashable]], **style: str) -> None:
        for tail, head in pairs:
            self._graph.edge(self._ids[tail], self._ids[head], **style)
            self._edges.append((tail, head))

    def frame(
        self, members: Collection[Hashable], style: Mapping[str, str] = _FRAME, title: str = ""
    ) -> None:
        ids = sorted((self._ids[member] for member in members), key=int)
        if title:
            style = {**style, "label": _label(Node(title, "certain")), "fontname": "Helvetica"}
        with self._graph.subgraph(name=f"cluster_{ids[0]}", graph_attr=style) as cluster:
            for member in ids:
                cluster.node(member)

    def finish(self) -> Drawing:
        tails, heads = {tail for tail, _ in self._edges}, {head for _, head in self._edges}
        if len(self._ids) - min(len(tails), len(heads)) > MAX_ABREAST:
            self._graph.graph_attr.update(rankdir="LR", nodesep="0.15", ranksep="0.9")
        if self._has_gates:
            self._graph.graph_attr.update(ranksep="0.3")
        return Drawing(self._graph.source, len(self._ids), len(self._edges))


def _label(node: Node) -> str:
    """Text that Graphviz shows as it is, with no escape, entity or HTML read into it."""
    lines = [t if len(t) <= MAX_LABEL else f"{t[: MAX_LABEL - 1]}…" for t in (node.label, node.detail) if t]
    printable = ("".join(c if c.isprintable() else "�" for c in line) for line in lines)
    label: str = graphviz.nohtml("\\n".join(graphviz.escape(t.replace("&", "&amp;")) for t in printable))
    return label


def _style(node: Node) -> dict[str, str]:
    style = _NODES[node.role]
    if node.is_auxiliary:
        style = style | {"fillcolor": "white", "fontsize": "10", "fontcolor": _GREY, "height": "0.3"}
    return style | {"peripheries": "2"} if node.is_observed else style


def draw_predicates(subject: Subject) -> Drawing:
    graph = of_predicates(subject.program).graph
    roles: dict[Hashable, Role] = {}
    for clause in subject.program.clauses:
        for predicate in (indicator(split_sign(head)[0]) for head in clause.heads):
            if clause.labels or (clause.body and predicate not in roles):
                roles[predicate] = "random" if clause.labels else "derived"
    labels = {p: show_indicator(p) if p[1] else show_atom(p[0]) for p in graph}
    return _signed(graph, {p: Node(label, roles.get(p, "certain")) for p, label in labels.items()})


def draw_ground(subject: Subject) -> Drawing:
    program = subject.ground(ground_as_written, stable=True)
    graph: SignedGraph = nx.MultiDiGraph()
    graph.add_nodes_from([*program.definitions, *program.targets])
    graph.add_nodes_from(abs(goal) for rule in program.rules for goal in rule.body)
    observed = {seen.atom: str(seen.value).lower() for seen in program.evidence}
    nodes: dict[Hashable, Node] = {}
    for atom in graph:
        name, rules = program.names[atom], program.definitions.get(atom, ())
        is_random, is_derived = any(r.choice is not None for r in rules), any(r.body for r in rules)
        role: Role = "random" if is_random else "derived" if is_derived else "certain"
        detail = f"is {observed[atom]}" if atom in observed else ""
        nodes[atom] = Node(name, role, detail, name.startswith(AUXILIARY), atom in observed)

    def below(head: Hashable, gate: Node, inputs: Collection[object]) -> Hashable:
        """Where the inputs of a node go: to a new gate if there are several."""
        if len(inputs) < 2:
            return head
        nodes[key := (len(nodes),)] = gate
        graph.add_edge(head, key, 0)
        return key

    for atom, rules in program.definitions.items():
        bodies = {frozenset(rule.body): dict.fromkeys(rule.body) for rule in rules if rule.body}.values()
        either = below(atom, OR, bodies)
        for body in bodies:
            both = below(either, AND, body)
            for goal in body:
                graph.add_edge(both, abs(goal), int(goal < 0))
    return _signed(graph, nodes)


def _signed(graph: SignedGraph, nodes: Mapping[Hashable, Node]) -> Drawing:
    canvas = Canvas(nodes)
    for members in nx.strongly_connected_components(graph):
        signs = [negative for _, goal, negative in graph.edges(members, keys=True) if goal in members]
        if len(members) > 1 or any(signs):
            canvas.frame(members, _NEGATIVE_FRAME if any(signs) else _FRAME)
    for head, goal, negative in dict.fromkeys((u, v, key > 0) for u, v, key in graph.edges(keys=True)):
        canvas.edges([(goal, head)], **(_NEGATIVE if negative else {}))
    return canvas.finish()


def draw_network(subject: Subject) -> Drawing:
    theory, network = network_of(subject)
    noisy = {node for node, causes in network.causes.items() if any(c.strength != 1 for c in causes)}
    canvas = Canvas(_variables(theory, {node: network.variables[node] for node in network.order}, noisy))
    canvas.edges((parent, node) for node in network.order for parent in network.parents(node))
    return canvas.finish()


def draw_chain(subject: Subject) -> Drawing:
    theory, graph = chain_graph_of(subject)
    if (lines := sum(len(c.members) * (len(c.members) - 1) // 2 for c in graph.components)) > MAX_LINES:
        raise LimitError(f"the chain graph has {lines:,} undirected edges, and the limit is {MAX_LINES:,}")
    canvas = Canvas(_variables(theory, dict(enumerate(graph.variables))))
    row: dict[int, int] = {}  # two members a row, or Graphviz would stack a component into a column
    for members, _ in graph.components:
        row |= {member: index // 2 for index, member in enumerate(members)}
        if len(members) > 1:
            canvas.frame(members)
    for first, second in graph.lines:
        canvas.edges([(first, second)], minlen=str(int(row[first] != row[second])), **_LINE)
    canvas.edges(graph.arrows)
    return canvas.finish()


def _variables(
    theory: Theory, variables: Mapping[int, Variable], noisy: Collection[int] = ()
) -> dict[Hashable, Node]:
    observed, nodes = dict(theory.evidence), dict[Hashable, Node]()
    for number, (name, states, is_auxiliary, _) in variables.items():
        prior = theory.priors.get(number, ())
        detail = f"is {states[observed[number]]}" if number in observed else _chances(states, prior)
        role: Role = "random" if prior or number in noisy else "derived"
        nodes[number] = Node(name, role, detail, is_auxiliary, number in observed)
    return nodes


def _chances(states: Sequence[str], prior: Sequence[Fraction]) -> str:
    return " : ".join(f"{float(p):.3g}" for p in (prior[: TRUE + 1] if states == BOOLEAN else prior))


DRAWINGS = {
    "predicates": draw_predicates,
    "ground": draw_ground,
    "network": draw_network,
    "chain": draw_chain,
}
