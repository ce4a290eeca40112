"""Derivations as a drawing, with a frame for each proof."""

from collections.abc import Hashable, Iterable

from plp.interchange.drawing import Canvas, Node
from plp.interchange.rendering import Drawing
from plp.tasks.precision import to_decimal
from plp.tasks.results import Explanation, Proof, Step


def draw_proofs(explanations: Iterable[Explanation]) -> Drawing:
    proofs = {
        f"proof {number} of {explanation.query}: {to_decimal(proof.probability, 4):g}": proof
        for explanation in explanations
        for number, proof in enumerate(explanation.proofs, 1)
    }
    nodes = {title: _nodes(proof) for title, proof in proofs.items()}
    keyed: dict[Hashable, Node] = {(t, name): node for t in proofs for name, node in nodes[t].items()}
    canvas = Canvas(keyed)
    for title, proof in proofs.items():
        if nodes[title]:
            canvas.frame([(title, name) for name in nodes[title]], title=title)
        for step in proof.steps:
            arrows = [((title, premise), (title, step.conclusion)) for premise in step.premises]
            canvas.edges(arrows, style="dotted" if step.is_case else "solid")
    return canvas.finish()


def _nodes(proof: Proof) -> dict[str, Node]:
    steps: dict[str, list[Step]] = {premise: [] for step in proof.steps for premise in step.premises}
    for step in proof.steps:
        steps.setdefault(step.conclusion, []).append(step)
    return {name: _node(name, own) for name, own in steps.items()}


def _node(name: str, steps: list[Step]) -> Node:
    details = []
    for _, line, probability in (step.origin for step in steps):
        details += [f"line {line}"] * (line is not None)
        details += [] if probability is None else [f"{float(probability):.3g}"]
    if any(step.origin.probability is not None for step in steps):
        return Node(name, "random", ", ".join(details))
    return Node(name, "derived" if any(step.premises for step in steps) else "certain", ", ".join(details))
