"""`plp bn show`."""

from collections.abc import Mapping
from pathlib import Path

import click

import bn
from bn.inference.factors import Expansion
from bn.models.model import clique_sheet
from bn.sets.masses import Mass
from bn.views.display import Sheet, number_text
from bn.views.drawing import render_graph
from compile.files import write_file
from plp.commands.bn import options as shared
from plp.runtime.output import emit

_FORMATS = ("svg", "png", "pdf", "dot")


@click.command()
@click.argument("file", type=shared.FILE)
@click.option("--start", multiple=True, metavar="VAR", help="Begin the order at a clique with this variable.")
@click.option("--dag", type=shared.FILE, help="Draw the DAG in a .svg, .png, .pdf or .dot file.")
@click.option("--tree", "tree_file", type=shared.FILE, help="Draw the junction tree likewise.")
@shared.bif_options
@shared.limit_option
@shared.force_option
def show(
    file: Path,
    start: tuple[str, ...],
    dag: Path | None,
    tree_file: Path | None,
    discount: str | None,
    expansion: Expansion | None,
    limit: int,
    force: bool,
) -> None:
    """List the cliques, their order and their sizes.

    For a joint assignment, list its focal sets.
    """
    if dag and tree_file and dag.resolve() == tree_file.resolve():
        raise click.UsageError("--dag and --tree need different files")
    kinds = {path: shared.picture_format(path, _FORMATS, force) for path in (dag, tree_file) if path}
    model = shared.read_model(file, limit, discount, expansion)
    network = shared.as_network(model.normalised() if isinstance(model, bn.BasicAssignment) else model)
    tree = network.junction_tree()
    report = str(model) if isinstance(model, bn.BasicAssignment) else _structure(network, tree, start, limit)
    pictures = {}
    if dag:
        pictures[dag] = render_graph(bn.draw_dag(network), len(network.variables), kinds[dag])
    if tree_file:
        pictures[tree_file] = render_graph(bn.draw_tree(tree, start), len(tree.cliques), kinds[tree_file])
    for path, picture in pictures.items():
        write_file(path, picture, force=force)
    emit(report + "\n")


def _structure(network: bn.BeliefNetwork, tree: bn.JunctionTree, start: tuple[str, ...], limit: int) -> str:
    try:
        model = network.decompose(limit=limit)
    except bn.LimitError as error:
        # The cliques are most wanted when a network is too large, so they are still listed.
        shared.warn(f"the focal sets were not counted: {error}")
        return clique_sheet(tree, network.variables, {}, start).text()
    cliques = clique_sheet(model.tree, network.variables, model.sizes(), start).text()
    uncovered = {node: mass for node, mass in model.uncovered.items() if mass}
    return f"{cliques}\n\n{_uncovered_text(uncovered)}" if uncovered else cliques


def _uncovered_text(uncovered: Mapping[str, Mass]) -> str:
    return Sheet(("node", "uncovered mass"), [(node, number_text(m)) for node, m in uncovered.items()]).text()
