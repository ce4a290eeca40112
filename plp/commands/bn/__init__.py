"""`plp bn`: the commands for Dempster-Shafer belief networks."""

from typing import Any

import click

from plp.commands.bn.build import assemble, compose, convert, estimate, marginal
from plp.commands.bn.decide import decide
from plp.commands.bn.fusion import combine, discount, distance, measure
from plp.commands.bn.options import reporting
from plp.commands.bn.query import query
from plp.commands.bn.show import show

COMMANDS = [
    query,
    marginal,
    decide,
    show,
    convert,
    estimate,
    compose,
    assemble,
    combine,
    discount,
    measure,
    distance,
]


class ReportingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        with reporting():
            return super().invoke(ctx)


@click.group("bn", cls=ReportingGroup, commands=COMMANDS)
def command() -> None:
    """Work with Dempster-Shafer belief networks."""
