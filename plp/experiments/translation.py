"""A script that prints a program as a peer reads it, so that translating can be stopped at a limit.

Its arguments are the form, some `GroundingOptions` as JSON, and the program's files. The forms other than
ProbLog's text are JSON, which a peer's script can read at full precision and with no parser of its own.
"""

import json
import sys
from pathlib import Path

from compile.errors import PlpError
from compile.graphical.cnf import weighted_cnf
from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.interchange import scope
from plp.interchange.exporting import Subject, network_of, to_problog
from plp.language.loader import load_files


def _cnf(subject: Subject) -> str:
    """The clauses of `plp export --to cnf`, with each query's variable."""
    scope.refuse_constraints(subject.program, "well-founded model to count")
    cnf = weighted_cnf(grounded := subject.ground(ground))
    weights = [pair for v, p in cnf.weights.items() for pair in ((v, float(p)), (-v, float(1 - p)))]
    formula = {"variables": cnf.variable_count, "clauses": cnf.clauses, "weights": weights}
    return json.dumps(formula | {"queries": cnf.queries, "has_evidence": bool(grounded.evidence)})


def _network(subject: Subject) -> str:
    """The network of `plp export --to bif`. A table's last variable is its node, and state 0 is true."""
    theory, network = network_of(subject)
    number = {node: position for position, node in enumerate(network.order)}
    nodes = [
        {
            "states": len(network.variables[node].states),
            "parents": [number[parent] for parent in network.parents(node)],
            "table": [float(entry) for row in network.rows(node) for entry in row],
        }
        for node in network.order
    ]
    queries = {network.variables[node].name: number[node] for node in theory.queries}
    evidence = [(number[node], state) for node, state in theory.evidence]
    return json.dumps({"nodes": nodes, "queries": queries, "evidence": evidence})


def main(form: str, options: str, *paths: str) -> None:
    translate = {"problog": to_problog, "cnf": _cnf, "network": _network}[form]
    try:
        text = translate(
            Subject(load_files(map(Path, paths)), GroundingOptions(**json.loads(options)), Monitor())
        )
    except PlpError as error:
        sys.exit(error.message.partition("\n")[0])
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
