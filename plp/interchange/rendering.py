"""From DOT to a picture, by Graphviz's `dot` program."""

import subprocess
from typing import NamedTuple

from compile.errors import InputError, LimitError

# Graphviz takes minutes to lay out more. The DOT source has no such limit.
MAX_NODES, MAX_EDGES = 1_000, 3_000


class Drawing(NamedTuple):
    dot: str
    nodes: int
    edges: int


def render(drawing: Drawing, form: str, timeout: float | None = None) -> bytes:
    """The picture in one of Graphviz's formats, or the source for "dot"."""
    source = drawing.dot.encode()
    if form == "dot":
        return source
    if drawing.nodes > MAX_NODES or drawing.edges > MAX_EDGES:
        raise LimitError(
            f"the drawing has {drawing.nodes:,} nodes and {drawing.edges:,} edges, "
            f"and the limits are {MAX_NODES:,} and {MAX_EDGES:,}\nAsk for less, or use --format dot."
        )
    try:
        # The graphviz package could run it too, but not stop it.
        done = subprocess.run(["dot", f"-T{form}"], input=source, capture_output=True, timeout=timeout)
    except FileNotFoundError:
        raise InputError("a picture needs Graphviz's dot program: install it, or use --format dot") from None
    except subprocess.TimeoutExpired:
        raise LimitError("the time limit was reached while Graphviz laid out the picture") from None
    if done.returncode:
        raise InputError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
