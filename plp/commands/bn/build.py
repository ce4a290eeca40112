"""The `plp bn` commands that write a JSON file: convert, estimate, compose, assemble and marginal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

import bn
from bn.inference.conditioning import MASS_RULES
from bn.inference.factors import EXPANSIONS, Expansion
from bn.io.records import MISSING
from bn.sets.masses import Mass
from bn.views.display import Sheet, number_text
from plp.commands.bn import options as shared
from plp.commands.bn.evidence import Evidence, evidence_options
from plp.runtime.output import emit


@click.command()
@click.argument("file", type=shared.FILE)
@shared.output_option
@shared.bif_options
@shared.force_option
def convert(file: Path, output: Path, discount: str | None, expansion: Expansion | None, force: bool) -> None:
    """Write a BIF network as JSON."""
    shared.check_output(output, force, file)
    bn.save(shared.read_model(file, discount=discount, expansion=expansion), output, force=force)


@click.command()
@click.argument("data", type=shared.FILE)
@click.option("--edge", "edges", nargs=2, multiple=True, metavar="PARENT CHILD", help="An edge of the DAG.")
@click.option("--like", type=shared.FILE, help="Take the DAG and the values from this network.")
@click.option(
    "--values", multiple=True, metavar="VAR=A,B", help="A variable's values; by default, those seen."
)
@click.option("--missing", multiple=True, metavar="TEXT", help="What marks a gap; by default, ? and NA.")
@click.option(
    "--caution", metavar="S", help="Use the imprecise Dirichlet model, with so many unseen records."
)
@click.option(
    "--expansion", type=click.Choice(EXPANSIONS), help="With --caution: how rows extend to sets of parents."
)
@shared.output_option
@shared.limit_option
@shared.force_option
def estimate(
    data: Path,
    edges: tuple[tuple[str, str], ...],
    like: Path | None,
    values: tuple[str, ...],
    missing: tuple[str, ...],
    caution: str | None,
    expansion: Expansion | None,
    output: Path,
    limit: int,
    force: bool,
) -> None:
    """Estimate a network from a CSV file, given its DAG.

    A cell is a value, a set such as a|b, or empty. The report gives each node's uncovered mass: that
    of the sets of parents that the network reaches and no record shows, under which the node is vacuous.
    """
    if not (edges or like or values):
        raise click.UsageError("give the DAG, with --edge PARENT CHILD or --like NETWORK")
    if expansion and caution is None:
        raise click.UsageError("--expansion applies only with --caution")
    shared.check_output(output, force, data, like)
    template = shared.as_network(shared.read_model(like)) if like else None
    dag = template.dag if template else {}
    for parent, child in dict.fromkeys(edges):
        dag[child] = (*dag.get(child, ()), parent)
    variables = (template.variables if template else {}) | _read_values(values)
    network = bn.estimate(
        data, dag, variables, missing=missing or MISSING, caution=caution, expansion=expansion or "ballooning"
    )
    uncovered = _uncovered(network, limit)
    bn.save(network, output, force=force)
    rows = [
        (node, ", ".join(frame), number_text(uncovered[node]) if uncovered else "?")
        for node, frame in network.variables.items()
    ]
    emit(f"{network.about}\n{Sheet(('node', 'values', 'uncovered mass'), rows).text()}\n")


@click.command()
@click.argument("first", type=shared.FILE)
@click.argument("second", type=shared.FILE)
@shared.output_option
@shared.bif_options
@shared.limit_option
@shared.force_option
def compose(
    first: Path,
    second: Path,
    output: Path,
    discount: str | None,
    expansion: Expansion | None,
    limit: int,
    force: bool,
) -> None:
    """Compose an assignment with another, or with a network.

    If SECOND is a network, FIRST becomes the joint prior of the roots that it names, and the result
    is a network.
    """
    shared.check_output(output, force, first, second)
    left, right = shared.read_assignment(first, limit), shared.read_model(second, limit, discount, expansion)
    if isinstance(right, bn.BasicAssignment):
        bn.save(left.compose(right, limit=limit), output, force=force)
        return
    network = right.with_prior(left)
    if left.variables.keys().isdisjoint(right.variables):
        shared.warn(f"{first} and {second} share no variable, so the prior changes nothing in the network")
    for node, mass in _uncovered(network, limit).items():
        if mass:
            shared.warn(
                f"node {node}: mass {number_text(mass)} is on sets of parents that its family lacks, where "
                "the node is vacuous; rows and relations cover every set"
            )
    bn.save(network, output, force=force)


@click.command()
@click.argument("files", type=shared.FILE, nargs=-1, required=True)
@shared.output_option
@shared.limit_option
@shared.force_option
def assemble(files: tuple[Path, ...], output: Path, limit: int, force: bool) -> None:
    """Build a decomposable model from its clique marginals.

    Each file is the assignment of one clique. The model is written as a network.
    """
    shared.check_output(output, force, *files)
    model = bn.DecomposableModel([shared.read_assignment(file, limit) for file in files], limit=limit)
    bn.save(model, output, force=force)
    emit(f"{model}\n")


@click.command()
@click.argument("file", type=shared.FILE)
@click.argument("variables", nargs=-1, required=True)
@evidence_options(*MASS_RULES)
@shared.optional_output_option
@shared.format_option
@shared.exact_option
@shared.bif_options
@shared.limit_option
@shared.force_option
def marginal(
    file: Path,
    variables: tuple[str, ...],
    evidence: Evidence,
    output: Path | None,
    style: str,
    exact: bool,
    discount: str | None,
    expansion: Expansion | None,
    limit: int,
    force: bool,
) -> None:
    """Give the joint assignment of some variables, given any evidence."""
    shared.check_output(output, force, file, *evidence.files)
    network = shared.as_network(shared.read_model(file, limit, discount, expansion))
    shared.deliver(evidence.joint(network, variables, exact, limit), output, force, style, exact)


def _read_values(texts: Sequence[str]) -> dict[str, tuple[str, ...]]:
    variables = {}
    for text in texts:
        name, sign, values = text.partition("=")
        if not sign:
            raise click.UsageError(f"--values takes VAR=A,B, not {text!r}")
        variables[name.strip()] = tuple(value.strip() for value in values.split(","))
    return variables


def _uncovered(network: bn.BeliefNetwork, limit: int) -> Mapping[str, Mass]:
    """A network too large to decompose whole is still worth saving: a query may need only part of it."""
    try:
        return network.decompose(limit=limit).uncovered
    except bn.LimitError as error:
        shared.warn(f"the uncovered mass was not computed: {error}")
        return {}
