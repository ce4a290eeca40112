import json
import shutil
from xml.etree import ElementTree

import pytest

from compile.errors import InputError, LimitError
from plp.interchange.drawing import DRAWINGS
from plp.interchange.rendering import MAX_EDGES, MAX_NODES, Drawing, render
from tests.compile.graphical.support import example, subject

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def read(kind, text):
    """The nodes, edges and frames, as Graphviz understands the source."""
    graph = json.loads(render(DRAWINGS[kind](subject(text)), "dot_json"))
    names = {o["_gvid"]: o["label"].partition("\\n")[0] for o in graph["objects"] if "nodes" not in o}
    nodes = {names[o["_gvid"]]: o for o in graph["objects"] if "nodes" not in o}
    frames = {frozenset(names[n] for n in o["nodes"]): o["color"] for o in graph["objects"] if "nodes" in o}
    edges = {f"{names[e['tail']]} {symbol(e)} {names[e['head']]}" for e in graph.get("edges", ())}
    return nodes, edges, frames


def symbol(edge):
    return "--" if edge.get("dir") == "none" else "-o" if edge.get("style") == "dashed" else "->"


@needs_graphviz
def test_the_predicate_graph_is_signed():
    nodes, edges, frames = read("predicates", example("basics/alarm"))
    causes = {f"{cause} -> alarm" for cause in ("burglary", "earthquake", "a", "b", "c")}
    assert edges == causes | {
        "burglary -o alarm",
        "earthquake -o alarm",
        "alarm -> calls/1",
        "neighbor/1 -> calls/1",
    }
    assert len({nodes[name]["fillcolor"] for name in ("burglary", "alarm", "neighbor/1")}) == 3
    assert not frames


@needs_graphviz
def test_a_cycle_through_negation_is_framed_in_another_colour():
    _, edges, frames = read("ground", r"0.5::a. p(1) :- a. p(1) :- p(2). p(2) :- p(1). q :- p(2), \+q.")
    either = {"a -> or", "p(2) -> or", "or -> p(1)"}
    assert edges == either | {"p(1) -> p(2)", "p(2) -> and", "q -o and", "and -> q"}
    assert set(frames) == {frozenset(["p(1)", "p(2)", "or"]), frozenset(["q", "and"])}
    assert len(set(frames.values())) == 2


@needs_graphviz
def test_the_network_shows_priors_and_evidence():
    nodes, edges, _ = read("network", "0.7::a. 0.5::b :- a. evidence(b, false).")
    assert edges == {"a -> b"}
    assert (nodes["a"]["label"], nodes["b"]["label"]) == ("a\\n0.7", "b\\nis false")


@needs_graphviz
def test_the_chain_graph_has_lines_within_frames_and_arrows_between_them():
    _, edges, frames = read("chain", example("graphical/twelve_rules"))
    assert set(frames) == set(map(frozenset, ["bfg", "chij", "dk"]))
    assert {"d -- k", "c -> d", "c -> k", "k -> l"} <= edges
    assert len(edges) == 20


@needs_graphviz
@pytest.mark.parametrize("kind", DRAWINGS)
def test_names_stay_text(kind):
    atom = r"""'<b>a:b</b> "q" &amp; \\N'"""
    picture = render(
        DRAWINGS[kind](subject(f"0.5::{atom}. p :- {atom}. 0.5::'\x01'. 0.5::{'x' * 99}.")), "svg"
    )
    texts = [node.text for node in ElementTree.fromstring(picture).iterfind(".//{*}text")]
    assert {atom, "'�'", "x" * 59 + "…"} <= set(texts)


@pytest.mark.parametrize("drawing", [Drawing("x", MAX_NODES + 1, 0), Drawing("x", 1, MAX_EDGES + 1)])
def test_a_large_drawing_is_only_written_as_dot(drawing):
    assert render(drawing, "dot") == b"x"
    with pytest.raises(LimitError, match="--format dot"):
        render(drawing, "svg")


@needs_graphviz
def test_the_time_limit_stops_graphviz():
    with pytest.raises(LimitError, match="time limit"):
        render(Drawing("digraph {}", 0, 0), "svg", timeout=-1)


def test_without_graphviz_the_message_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="install it"):
        render(Drawing("digraph {}", 0, 0), "png")
