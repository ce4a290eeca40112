"""`plp bn decide`."""

import json
from pathlib import Path

import click

import bn
from bn.inference.conditioning import MASS_RULES
from bn.inference.factors import Expansion
from bn.io.utilities import read_utilities
from bn.models.decision import CRITERIA, Criterion
from plp.commands.bn import options as shared
from plp.commands.bn.evidence import Evidence, evidence_options
from plp.runtime.output import emit


@click.command()
@click.argument("file", type=shared.FILE)
@click.argument("utilities", type=shared.FILE)
@click.option(
    "--criterion",
    type=click.Choice(CRITERIA),
    default="pignistic",
    show_default=True,
    help="The expectation to maximise.",
)
@evidence_options(*MASS_RULES)
@shared.format_option
@shared.exact_option
@shared.bif_options
@shared.limit_option
def decide(
    file: Path,
    utilities: Path,
    criterion: Criterion,
    evidence: Evidence,
    style: str,
    exact: bool,
    discount: str | None,
    expansion: Expansion | None,
    limit: int,
) -> None:
    """Give each act's lower, upper and pignistic expected utility.

    FILE is an assignment or a network. UTILITIES is a CSV file with a column for each variable that matters
    and for each act, and a row for each state.
    """
    model = shared.read_model(file, limit, discount, expansion)
    network = shared.as_network(model.normalised() if isinstance(model, bn.BasicAssignment) else model)
    names, acts = read_utilities(utilities, network.variables)
    decision = bn.decide(evidence.joint(network, names, exact, limit), acts, criterion)
    if style == "text":
        emit(f"{decision}\n")
        return
    records = [
        {"act": act, **shared.numbers_record(worth._asdict(), exact)} for act, worth in decision.items()
    ]
    verdict = {"criterion": criterion, "best": decision.best, "undominated": decision.undominated}
    click.echo(json.dumps({**verdict, "acts": records}))
