"""Questions to a Bayesian network in its own names, as in `-q Disease -e ChestXray=Asy/Patch`."""

import re
from collections.abc import Sequence
from pathlib import Path

from bn.errors import listing, unknown
from compile.errors import InputError
from plp.language.asking import with_evidence, with_queries
from plp.language.files import Network
from plp.language.loader import load_files
from plp.language.networks.vocabulary import Vocabulary, atoms_of
from plp.language.program import Program


def load_network(files: Sequence[Path], queries: Sequence[str], evidence: Sequence[str]) -> Program:
    """The first file's network, with the other files and the questions. Every marginal is the default query.

    A question that does not start with the name of a variable is read as an ordinary goal.
    """
    program = load_files(files)
    network = program.outline[0].location.source if program.outline else None
    literals = network.literals if isinstance(network, Network) else {}
    goals = [
        goal for q in queries for goal in (atoms_of(literals[q]) if q in literals else [_goal(q, literals)])
    ]
    observed = [(_goal(text, literals), True) for text in evidence]
    return with_evidence(with_queries(program, goals, "-q"), observed, "-e")


def _goal(text: str, literals: Vocabulary) -> str:
    name, equals, state = (part.strip() for part in text.partition("="))
    if name not in literals and re.fullmatch(r"[A-Z]\w*(\s*=[^,;]*)?", text):  # no goal looks like this
        raise InputError(str(unknown("variable", name, literals)))
    if not equals or name not in literals:
        return text
    if state not in literals[name]:
        raise InputError(f"{name} has no state {state}: its states are {listing(literals[name])}")
    return literals[name][state]
