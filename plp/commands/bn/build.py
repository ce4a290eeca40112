"""The `plp bn` commands that write a JSON file: convert, estimate, compose, combine and marginal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

import bn
from bn.inference.factors import Expansion
from bn.io.records import MISSING
from bn.sets.masses import Mass
from bn.views.display import Sheet, number_text
from compile.files import check_writable
from plp.commands.bn import options as shared
from plp.runtime.output import emit


@click.command()
@click.argument("file", type=shared.FILE)
@shared.output_option
@shared.bif_options
@shared.force_option
def convert(file: Path, output: Path, discount: str | None, expansion: Expansion | None, force: bool) -> None:
    """Write a BIF network as JSON."""
    check_writable(output, force=force)
    bn.save(shared.read_model(file, discount=discount, expansion=expansion), output, force=force)


@click.command()
@click.argument("data", type=shared.FILE)
@click.option("--edge", "edges", nargs=2, multiple=True, metavar="PARENT CHILD", help="An edge of the DAG.")
@click.option("--like", type=shared.FILE, help="Take the DAG and the values from this network.")
@click.option(
    "--values", multiple=True, metavar="VAR=A,B", help="A variable's values; by default, those seen."
)
@click.option("--missing", multiple=True, metavar="TEXT", help="What marks a gap; by default, ? and NA.")
@shared.output_option
@shared.limit_option
@shared.force_option
def estimate(
    data: Path,
    edges: tuple[tuple[str, str], ...],
    like: Path | None,
    values: tuple[str, ...],
    missing: tuple[str, ...],
    output: Path,
    limit: int,
    force: bool,
) -> None:
    """Estimate a network from a CSV file, given its DAG.

    A cell is a value, a set such as a|b, or empty. The report gives the mass that fell to case [b]:
    sets of parents that the network reaches and no record shows, under which the node is vacuous.
    """
    if not (edges or like or values):
        raise click.UsageError("give the DAG, with --edge PARENT CHILD or --like NETWORK")
    check_writable(output, force=force)
    template = shared.as_network(shared.read_model(like)) if like else None
    dag = template.dag if template else {}
    for parent, child in dict.fromkeys(edges):
        dag[child] = (*dag.get(child, ()), parent)
    variables = (template.variables if template else {}) | _read_values(values)
    network = bn.estimate(data, dag, variables, missing=missing or MISSING)
    case_b = _case_b(network, limit)
    bn.save(network, output, force=force)
    rows = [
        (node, ", ".join(frame), number_text(case_b[node]) if case_b else "?")
        for node, frame in network.variables.items()
    ]
    emit(f"{network.about}\n{Sheet(('node', 'values', 'mass in case [b]'), rows).text()}\n")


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
    check_writable(output, force=force)
    left, right = _read_assignment(first, limit), shared.read_model(second, limit, discount, expansion)
    if isinstance(right, bn.BasicAssignment):
        bn.save(left.compose(right, limit=limit), output, force=force)
        return
    network = right.with_prior(left)
    if left.variables.keys().isdisjoint(right.variables):
        shared.warn(f"{first} and {second} share no variable, so the prior changes nothing in the network")
    for node, mass in _case_b(network, limit).items():
        if mass:
            shared.warn(
                f"node {node}: mass {number_text(mass)} is on sets of parents that its family lacks, where "
                "the node is vacuous (case [b]); rows and relations cover every set"
            )
    bn.save(network, output, force=force)


@click.command()
@click.argument("first", type=shared.FILE)
@click.argument("second", type=shared.FILE)
@shared.output_option
@shared.limit_option
@shared.force_option
def combine(first: Path, second: Path, output: Path, limit: int, force: bool) -> None:
    """Combine two assignments by Dempster's rule."""
    check_writable(output, force=force)
    left, right = _read_assignment(first, limit), _read_assignment(second, limit)
    bn.save(left.combine(right, limit=limit), output, force=force)
    click.echo(f"conflict: {number_text(float(left.conflict(right, limit=limit)))}")


@click.command()
@click.argument("file", type=shared.FILE)
@click.argument("variables", nargs=-1, required=True)
@shared.output_option
@click.option("--exact", is_flag=True, help="Compute in fractions.")
@shared.bif_options
@shared.limit_option
@shared.force_option
def marginal(
    file: Path,
    variables: tuple[str, ...],
    output: Path,
    exact: bool,
    discount: str | None,
    expansion: Expansion | None,
    limit: int,
    force: bool,
) -> None:
    """Write the joint assignment of some variables."""
    check_writable(output, force=force)
    network = shared.as_network(shared.read_model(file, limit, discount, expansion))
    bn.save(network.marginal(*variables, exact=exact, limit=limit), output, force=force)


def _read_assignment(path: Path, limit: int) -> bn.BasicAssignment:
    model = shared.read_model(path, limit)
    if not isinstance(model, bn.BasicAssignment):
        raise bn.BeliefError(f"{path} is a network, not an assignment; `plp bn marginal` makes one from it")
    return model


def _read_values(texts: Sequence[str]) -> dict[str, tuple[str, ...]]:
    variables = {}
    for text in texts:
        name, sign, values = text.partition("=")
        if not sign:
            raise click.UsageError(f"--values takes VAR=A,B, not {text!r}")
        variables[name.strip()] = tuple(value.strip() for value in values.split(","))
    return variables


def _case_b(network: bn.BeliefNetwork, limit: int) -> Mapping[str, Mass]:
    """A network too large to decompose whole is still worth saving: a query may need only part of it."""
    try:
        return network.decompose(limit=limit).case_b
    except bn.LimitError as error:
        shared.warn(f"the mass in case [b] was not computed: {error}")
        return {}
