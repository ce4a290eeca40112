"""From a program of the tractable fragment to its probabilities."""

from backends.lifted.counting import probabilities
from backends.protocol import CredalBounds, Marginal, Number, Result, Settings
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.language.printing import show
from plp.language.program import Program
from plp.language.terms import is_ground, operands
from plp.lifted.expansion import Expansion
from plp.lifted.fragment import Fragment


def count(
    fragment: Fragment, program: Program, options: GroundingOptions, exact: bool, monitor: Monitor
) -> dict[str, Number]:
    """The probability of each ground query, and of each instance of another that can be true."""
    with monitor.stage("lifted: unfold") as details:
        expansion = Expansion(fragment, program, options, monitor)
        queries = _query_nodes(fragment, expansion)
        evidence = _evidence_nodes(fragment, expansion)
        requirements = expansion.requirements
        details.update(nodes=len(requirements.nodes))
    with monitor.stage("lifted: count"):
        possible = [node for node in queries.values() if node is not None]
        found = probabilities(requirements, possible, evidence, exact, monitor)
    return {name: 0 if node is None else found[node] for name, node in queries.items()}


def solve(
    fragment: Fragment, program: Program, options: GroundingOptions, settings: Settings, monitor: Monitor
) -> dict[str, Result]:
    found = count(fragment, program, options, settings.exact, monitor).items()
    return {name: CredalBounds(p, p) if settings.semantics == "credal" else Marginal(p) for name, p in found}


def _query_nodes(fragment: Fragment, expansion: Expansion) -> dict[str, int | None]:
    nodes: dict[str, int | None] = {}
    for goal in dict.fromkeys(question.goal for question in fragment.queries):
        if is_ground(goal):
            nodes[show(goal)] = expansion.node(operands(goal, ","))
        else:
            instances = ((atom, expansion.node([atom])) for atom in expansion.instances(goal))
            nodes.update((show(atom), node) for atom, node in instances if node is not None)
    return nodes


def _evidence_nodes(fragment: Fragment, expansion: Expansion) -> list[int]:
    """Positive observations never conflict, so they are impossible only if one of them is."""
    nodes = [expansion.node(operands(question.goal, ",")) for question in fragment.evidence]
    if None in nodes:
        goal, location, _ = fragment.evidence[nodes.index(None)]
        raise ImpossibleEvidence(
            f"the evidence has probability 0: it cannot be that {show(goal)} is true", location
        )
    return [node for node in nodes if node is not None]
