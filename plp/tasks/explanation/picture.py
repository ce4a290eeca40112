"""Derivations as a drawing, with a frame for each proof, and gates that tell "and" from "or"."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import PurePath

from plp.interchange.drawing import AND, OR, Canvas, Node, Role
from plp.interchange.rendering import Drawing
from plp.tasks.precision import to_decimal
from plp.tasks.results import Explanation, Proof, Step


def draw_proofs(explanations: Iterable[Explanation]) -> Drawing:
    picture = _Picture()
    for found in explanations:
        tops = [picture.add_proof(found.query, number, proof) for number, proof in enumerate(found.proofs, 1)]
        if more := (found.proof_count or len(tops)) - len(tops):
            tops.append(key := (found.query,))
            picture.nodes[key] = Node(f"{more:,} more proof{'s' * (more > 1)}", "derived", is_auxiliary=True)
        if len(tops) != 1 or not found.proofs:
            picture.add_answer(found, tops)
    canvas = Canvas(picture.nodes)
    for title, members in picture.frames.items():
        canvas.frame(members, title=title)
    for tail, head, is_case in picture.arrows:
        canvas.edges([(tail, head)], style="dotted" if is_case else "solid")
    return canvas.finish()


class _Picture:
    def __init__(self) -> None:
        self.nodes: dict[Hashable, Node] = {}
        self.frames: dict[str, list[Hashable]] = {}
        self.arrows: list[tuple[Hashable, Hashable, bool]] = []  # and whether each is only one case

    def add_answer(self, found: Explanation, tops: Sequence[Hashable]) -> None:
        """Any one of its proofs makes it true."""
        chance = "" if found.probability is None else f"{to_decimal(found.probability, 4):g}"
        self.nodes[found.query] = Node(found.query, "derived", chance)
        self.arrows += [(gate, found.query, False) for gate in self._joined(OR, tops, False)]

    def add_proof(self, query: str, number: int, proof: Proof) -> Hashable:
        """The result is the node of its conclusion."""
        title, start = f"proof {number} of {query}: {to_decimal(proof.probability, 4):g}", len(self.nodes)
        steps: dict[str, list[Step]] = {premise: [] for step in proof.steps for premise in step.premises}
        for step in proof.steps:
            steps.setdefault(step.conclusion, []).append(step)
        steps.setdefault(query, [])
        self.nodes |= {(title, name): _node(name, own) for name, own in steps.items()}
        for name, own in steps.items():
            # A negation needs all its atom's rules to fail, while an atom needs one rule in each case.
            is_negation, is_case = any(step.rule_fails for step in own), any(step.is_case for step in own)
            ways = [way for step in own for way in self._premises(title, step)]
            self.arrows += [
                (way, (title, name), is_case)
                for way in self._joined(AND if is_negation else OR, ways, is_case)
            ]
        self.frames[title] = list(self.nodes)[start:]
        return title, query

    def _premises(self, title: str, step: Step) -> Sequence[Hashable]:
        gate = OR if step.is_case and step.rule_fails else AND
        return self._joined(gate, [(title, premise) for premise in step.premises], step.is_case)

    def _joined(self, gate: Node, inputs: Sequence[Hashable], is_case: bool) -> Sequence[Hashable]:
        """The inputs as at most one node, which is a new gate if there are several."""
        if len(inputs := list(dict.fromkeys(inputs))) < 2:
            return inputs
        self.nodes[key := len(self.nodes)] = gate
        self.arrows += [(tail, key, is_case) for tail in inputs]
        return [key]


def _node(name: str, steps: list[Step]) -> Node:
    if not steps:
        return Node(name, "random", "left open", is_auxiliary=True)
    details = []
    for file, line, probability in (step.origin for step in steps):
        is_row = bool(file and file.lower().endswith((".csv", ".tsv")))
        details += (
            [] if line is None else [f"{PurePath(file or '').name}:{line}" if is_row else f"line {line}"]
        )
        details += [] if probability is None else [f"{to_decimal(probability, 3):g}"]
    if any(step.origin.probability is not None for step in steps):
        return Node(name, "random", ", ".join(details))
    role: Role = "derived" if any(step.premises for step in steps) else "certain"
    return Node(name, role, ", ".join(dict.fromkeys(details)))
