"""From a program to each of its models, and to the text of each format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from compile.graphical.chain import ChainGraph, chain_graph
from compile.graphical.cnf import weighted_cnf
from compile.graphical.completion import loop_formulas
from compile.graphical.network import BayesianNetwork, bayesian_network
from compile.graphical.theory import Theory, theory_of
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from plp.grounding.grounder import ground, ground_as_written
from plp.grounding.options import GroundingOptions
from plp.interchange import files, notation, scope
from plp.language.asp.program import require_problog
from plp.language.program import Program


@dataclass(frozen=True)
class Subject:
    """A program and how to read it. With `whole`, its queries do not limit what is covered."""

    program: Program
    options: GroundingOptions
    monitor: Monitor
    whole: bool = False

    def __post_init__(self) -> None:
        require_problog(self.program, "exporting or drawing")

    def ground(self, grounder: scope.Grounder, stable: bool = False) -> GroundProgram:
        options = replace(self.options, stable=stable)
        return scope.ground_scope(self.program, options, self.monitor, whole=self.whole, grounder=grounder)


def network_of(subject: Subject) -> tuple[Theory, BayesianNetwork]:
    scope.refuse_constraints(subject.program, "Bayesian network")
    grounded = subject.ground(ground)
    with subject.monitor.stage("network") as details:
        scope.require_acyclic(grounded)
        theory = theory_of(grounded)
        network = bayesian_network(theory)
        details.update(nodes=len(network.order))
    return theory, network


def chain_graph_of(subject: Subject) -> tuple[Theory, ChainGraph]:
    scope.refuse_constraints(subject.program, "chain graph")
    grounded = subject.ground(partial(ground_as_written, in_parts=True))
    if scope.negative_cycle(grounded):
        grounded = subject.ground(ground)  # certain facts may yet cut the cycle
    with subject.monitor.stage("chain graph") as details:
        scope.require_stratified(grounded)
        theory = theory_of(grounded)
        graph = chain_graph(theory)
        details.update(components=len(graph.components), factors=len(graph.factors))
    return theory, graph


def to_bif(subject: Subject) -> str:
    theory, network = network_of(subject)
    if theory.evidence:
        subject.monitor.warn(
            "a BIF file cannot hold evidence, so this network is the prior\n"
            "Comments at its top list the observations, to be set in the tool that reads it."
        )
    return _written(subject, files.bif(network, theory.evidence))


def to_completion(subject: Subject) -> str:
    grounded = subject.ground(ground_as_written, stable=True)
    with subject.monitor.stage("loops") as details:
        theory = theory_of(grounded)
        loops = loop_formulas(theory)
        details.update(loops=len(loops))
    if cycle := scope.negative_cycle(grounded):
        subject.monitor.warn(
            f"the program is not stratified:\n{cycle}\n"
            "These formulas give its stable models, of which a total choice may have none or several."
        )
    return "\n\n".join(notation.formulas(theory, loops)) + "\n"


def to_uai(subject: Subject) -> str:
    theory, graph = chain_graph_of(subject)
    return _written(subject, files.uai(graph, theory.evidence))


def to_cnf(subject: Subject) -> str:
    scope.refuse_constraints(subject.program, "well-founded model to count")
    grounded = subject.ground(ground)
    with subject.monitor.stage("cnf") as details:
        cnf = weighted_cnf(grounded)
        details.update(variables=cnf.variable_count, clauses=len(cnf.clauses))
    return _written(subject, files.dimacs(cnf))


def to_problog(subject: Subject) -> str:
    from plp.interchange import problog

    return problog.to_problog(subject.program, subject.options, subject.monitor)


def to_lpad(subject: Subject) -> str:
    from plp.interchange import lpad

    return lpad.to_lpad(subject.program, subject.options, subject.monitor)


def _written(subject: Subject, lines: Iterable[str]) -> str:
    with subject.monitor.stage("write"):
        return "\n".join(lines) + "\n"


EXPORTS: dict[str, Callable[[Subject], str]] = {
    "bif": to_bif,
    "completion": to_completion,
    "uai": to_uai,
    "cnf": to_cnf,
    "problog": to_problog,
    "lpad": to_lpad,
}
