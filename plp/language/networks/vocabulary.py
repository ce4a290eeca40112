"""The literals that stand for the states of a Bayesian network's variables."""

import re
from collections.abc import Iterator, Mapping
from itertools import count

from bn.io.bif import BayesianNetwork, Node
from compile.errors import PlpError
from compile.source import Source
from plp.language.goals import is_builtin
from plp.language.networks.names import ESCAPED, decode
from plp.language.operators import INFIX, PREFIX
from plp.language.printing import show, show_atom
from plp.language.program import QUESTIONS
from plp.language.reader import read_term
from plp.language.terms import NOT, Indicator, Term, indicator, is_callable, is_ground

Vocabulary = Mapping[str, Mapping[str, str]]  # for each variable and state, the text of a literal

_INTEGER = re.compile("0|-?[1-9][0-9]*")
_OPERATORS = {*INFIX, *PREFIX}


def is_boolean(node: Node) -> bool:
    return set(node.states) == {"true", "false"}


def vocabulary(network: BayesianNetwork) -> Vocabulary:
    """A variable with the states true and false is an atom. Any other is a predicate over its states."""
    nodes = network.nodes
    exported = {name: atom for name, node in nodes.items() if is_boolean(node) and (atom := _atom(name))}
    literals = {name: _signs(show(atom)) for name, atom in exported.items()}
    taken = set(map(indicator, exported.values()))
    # A name that can stay as it is has the first claim.
    for name in sorted((n for n in nodes if n not in exported), key=lambda name: name != _plain(name)):
        node = nodes[name]
        arity = 0 if is_boolean(node) else 1
        word = next(w for w in _candidates(name) if (w, arity) not in taken and _is_free((w, arity)))
        taken.add((word, arity))
        word = show_atom(word)
        literals[name] = {s: f"{word}({_constant(s)})" for s in node.states} if arity else _signs(word)
    return literals


def atoms_of(literals: Mapping[str, str]) -> list[str]:
    """The atoms whose probabilities are a variable's marginal."""
    return [literal for literal in literals.values() if not literal.startswith(NOT)]


def _signs(atom: str) -> dict[str, str]:
    return {"true": atom, "false": NOT + atom}


def _atom(name: str) -> Term | None:
    """The atom that `plp export` writes under this name."""
    text = decode(name)
    if text is None:
        return None
    try:
        term: Term = text if text.isalnum() and text[0].islower() else read_term(Source(name, text))[0]
    except PlpError:
        return None
    is_atom = is_callable(term) and is_ground(term) and _is_free(indicator(term))
    return term if is_atom and show(term) == text else None


def _is_free(predicate: Indicator) -> bool:
    return not (is_builtin(predicate) or predicate in QUESTIONS or predicate[0] in _OPERATORS)


def _plain(name: str) -> str:
    return name if name[0].islower() else name.lower()


def _candidates(name: str) -> Iterator[str]:
    yield (decode(name) if name.startswith(ESCAPED) else None) or _plain(name)
    yield from (f"{_plain(name)}_{number}" for number in count(2))


def _constant(state: str) -> str:
    if _INTEGER.fullmatch(state):
        return state
    return f"'{state}'" if state in _OPERATORS and state.isalpha() else show_atom(state)
