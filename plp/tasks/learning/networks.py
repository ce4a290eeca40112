"""Learning the tables of a Bayesian network, as a program with a learnable clause for each of their rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from bn.io.bif import BayesianNetwork, Node
from compile.errors import InputError
from compile.graphical.decimals import decimals
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.language.asking import read_goal
from plp.language.loader import load_text
from plp.language.networks.formats import MarkovNetwork
from plp.language.networks.importing import program_text, read_network
from plp.language.networks.vocabulary import Vocabulary, is_boolean, vocabulary
from plp.tasks.learning.learner import learn
from plp.tasks.learning.results import Learned, LearnedParameter, LearningOptions


def learn_network(
    path: Path, sources: Sequence[object], options: LearningOptions, monitor: Monitor
) -> Learned:
    """Fit the tables of a network's file, from its own numbers, to tables with a column for each variable."""
    if isinstance(network := read_network(path), MarkovNetwork):
        raise InputError(f"{path} is a Markov network, and only the tables of a Bayesian one can be learned")
    literals, name = vocabulary(network), f"{path} (as a program)"
    states = {v: {s: read_goal(text, name)[0] for s, text in own.items()} for v, own in literals.items()}
    # A file whose rows are all uniform gives only a structure. From there, no hidden states could come apart.
    has_numbers = any(len(set(row)) > 1 for node in network.nodes.values() for row in node.rows.values())
    text = "".join(line for node in network.nodes.values() for line in _clauses(node, literals, has_numbers))
    learned = learn(load_text(text, name), sources, GroundingOptions(), options, monitor, states)

    found, parameters, nodes = iter(learned.parameters), list[LearnedParameter](), {}
    for node in network.nodes.values():
        rows = {}
        for given in node.rows:
            where = ", ".join(map("=".join, zip(node.parents, given, strict=True)))
            own = {state: replace(next(found), where=where) for state in _heads(node)}
            parameters += own.values()
            chances = {state: Fraction(str(parameter.probability)) for state, parameter in own.items()}
            rest = Fraction(1) - sum(chances.values())
            rows[given] = _summing_to_one([chances.get(state, rest) for state in node.states])
        nodes[node.name] = replace(node, rows=rows)
    fitted = replace(network, nodes=nodes)
    program, texts = load_text(program_text(fitted), name), ((str(path), "".join(_bif(fitted))),)
    return replace(learned, parameters=tuple(parameters), program=program, sources=texts)


def _heads(node: Node) -> Sequence[str]:
    return ["true"] if is_boolean(node) else node.states


def _clauses(node: Node, literals: Vocabulary, has_numbers: bool) -> Iterator[str]:
    for given, row in node.rows.items():
        starts = dict(zip(node.states, decimals(row) if has_numbers else "_" * len(row), strict=True))
        heads = "; ".join(f"t({starts[state]})::{literals[node.name][state]}" for state in _heads(node))
        body = ", ".join(literals[parent][state] for parent, state in zip(node.parents, given, strict=True))
        yield f"{heads} :- {body}.\n" if body else f"{heads}.\n"


def _summing_to_one(row: list[Fraction]) -> tuple[Fraction, ...]:
    row[row.index(max(row))] += 1 - sum(row)
    return tuple(row)


def _bif(network: BayesianNetwork) -> Iterator[str]:
    yield f"network {_names(network.name or 'unknown')} {{\n}}\n"
    for name, node in network.nodes.items():
        kind = f"discrete [ {len(node.states)} ] {{ {_names(*node.states)} }}"
        yield f"variable {_names(name)} {{\n  type {kind};\n}}\n"
    for name, node in network.nodes.items():
        yield f"probability ( {_names(name)}{' | ' if node.parents else ''}{_names(*node.parents)} ) {{\n"
        for given, row in node.rows.items():
            yield f"  {f'({_names(*given)})' if given else 'table'} {', '.join(decimals(row))};\n"
        yield "}\n"


def _names(*names: str) -> str:
    return ", ".join(f'"{name}"' if re.search(r"[\s,;|(){}]|/[/*]", name) else name for name in names)
