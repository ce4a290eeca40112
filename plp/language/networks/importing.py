"""A Bayesian network as a program, with one clause for each row of each table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bn
from bn.graphs.dag import topological_order
from bn.io.bif import BayesianNetwork, Node, read_bif
from compile.errors import InputError, LimitError
from compile.graphical.decimals import decimals
from plp.language.networks import FORMATS, evidence_beside, formats
from plp.language.networks.vocabulary import Vocabulary, atoms_of, is_boolean, vocabulary


def network_as_program(path: Path, queries: bool = True) -> str:
    """The program of a network's file, with its evidence. With `queries`, it asks for every marginal."""
    evidence = evidence_beside(path)
    return program_text(read_network(path), queries) + (f"\n{evidence_text(evidence)}" if evidence else "")


def program_text(network: BayesianNetwork, queries: bool = True) -> str:
    literals = vocabulary(network)
    factors = dict.fromkeys(network.factors if isinstance(network, formats.MarkovNetwork) else ())
    order = topological_order({name: node.parents for name, node in network.nodes.items()})
    paragraphs = [_table(network.nodes[name], literals) for name in order]
    if factors:
        paragraphs.append(f"evidence({literals[name]['true']})." for name in factors)
    if queries:
        paragraphs.append(
            _queries(node, literals) for name, node in network.nodes.items() if name not in factors
        )
    return "\n\n".join(map("\n".join, paragraphs)) + "\n"


def read_network(path: Path) -> BayesianNetwork:
    """A file of any other suffix is taken to be BIF."""
    form = FORMATS.get(path.suffix.lower(), "BIF")
    with _as_input_error():
        if form in ("BIF", "UAI"):
            return read_bif(path) if form == "BIF" else formats.read_uai(path)
        return formats.read_with_pyagrum(path, form)


def evidence_text(path: Path) -> str:
    with _as_input_error():
        return formats.read_uai_evidence(path)


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except bn.BeliefError as error:
        raise (LimitError if isinstance(error, bn.LimitError) else InputError)(str(error)) from None


def _table(node: Node, literals: Vocabulary) -> Iterator[str]:
    yield f"% {node.name} | {', '.join(node.parents)}" if node.parents else f"% {node.name}"
    heads = _heads(node, literals)
    parents = [literals[parent] for parent in node.parents]
    is_empty = True
    for given, row in node.rows.items():
        possible = {column: probability for column, probability in enumerate(row) if probability}
        chances = dict(zip(possible, decimals(list(possible.values())), strict=True))
        outcomes = [a if chances[i] == "1" else f"{chances[i]}::{a}" for i, a in heads if i in chances]
        if outcomes:
            is_empty = False
            body = ", ".join([states[state] for states, state in zip(parents, given, strict=True)])
            yield f"{'; '.join(outcomes)} :- {body}." if body else f"{'; '.join(outcomes)}."
    if is_empty:
        yield f"0::{heads[0][1]}."  # a predicate with no clause would be an error


def _heads(node: Node, literals: Vocabulary) -> list[tuple[int, str]]:
    """The atoms of a variable, each with its column in the table."""
    states = ["true"] if is_boolean(node) else node.states
    return [(node.states.index(state), literals[node.name][state]) for state in states]


def _queries(node: Node, literals: Vocabulary) -> str:
    # A query with a variable would leave out the states that are impossible.
    return " ".join(f"query({atom})." for atom in atoms_of(literals[node.name]))
