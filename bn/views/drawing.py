"""Drawings of the DAG and the junction tree. A notebook displays the graphs that these return."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from bn.errors import BeliefError, BeliefLimitError
from bn.graphs.junction import JunctionTree
from bn.sets.frame import Variables

if TYPE_CHECKING:
    from graphviz import Digraph, Graph

# Graphviz takes minutes to lay out more. The DOT source itself has no limit.
MAX_NODES = 1000

_FONT = {"fontname": "Helvetica"}
_NODE = {"style": "filled,rounded", "shape": "box", "fillcolor": "#e3eef8", "color": "#1f5f99", **_FONT}


class _Family(Protocol):
    @property
    def nodes(self) -> Sequence[str]: ...
    @property
    def parents(self) -> Sequence[str]: ...


class _Network(Protocol):
    @property
    def variables(self) -> Variables: ...
    @property
    def families(self) -> Sequence[_Family]: ...


def draw_dag(network: _Network) -> "Digraph":
    """The DAG, with a frame around the nodes of each joint family."""
    from graphviz import Digraph

    graph = Digraph(node_attr=_NODE)
    # Nodes go by number, since DOT reads a colon in a name as a port.
    numbers = {name: str(number) for number, name in enumerate(network.variables)}
    for family in network.families:
        joint = len(family.nodes) > 1
        group = (
            Digraph(f"cluster_{numbers[family.nodes[0]]}", graph_attr={"style": "dashed"}) if joint else graph
        )
        for node in family.nodes:
            group.node(numbers[node], _literal(node))
        if joint:
            graph.subgraph(group)
        graph.edges((numbers[parent], numbers[node]) for parent in family.parents for node in family.nodes)
    return graph


def draw_tree(tree: JunctionTree, start: str | Collection[str] = ()) -> "Graph":
    """The cliques, numbered in running-intersection order from `start`, with separators on the links."""
    from graphviz import Graph

    graph = Graph(node_attr=_NODE, edge_attr={"fontsize": "11", **_FONT})
    for number, (clique, parent) in enumerate(tree.rooted(tree.home(start)).items(), start=1):
        names = tree.cliques[clique]
        graph.node(str(clique), _literal(f"{number}: {', '.join(names)}"))
        if clique != parent:
            separator = ", ".join(name for name in names if name in tree.cliques[parent])
            graph.edge(str(parent), str(clique), _literal(f" {separator} "))
    return graph


def render_graph(graph: "Digraph | Graph", nodes: int, kind: str) -> bytes:
    """A picture in one of Graphviz's formats, or the source for "dot"."""
    import graphviz

    if kind == "dot":
        return str(graph.source).encode()
    if nodes > MAX_NODES:
        raise BeliefLimitError(
            f"the drawing has {nodes:,} nodes, and the limit is {MAX_NODES:,}; write a .dot file"
        )
    try:
        return bytes(graph.pipe(format=kind, quiet=True))
    except graphviz.ExecutableNotFound:
        raise BeliefError("drawing needs Graphviz's dot program; install it, or write a .dot file") from None
    except graphviz.CalledProcessError as error:
        raise BeliefError(f"Graphviz failed: {error.stderr.decode(errors='replace').strip()}") from None


def _literal(text: str) -> str:
    """Keep Graphviz from reading backslashes, angle brackets or entities in a label."""
    from graphviz import escape

    label: str = escape(text.replace("&", "&amp;"))
    return label
