"""`plp bn`: the commands for Dempster-Shafer belief networks."""

from typing import Any

import click

from plp.commands.bn.build import combine, compose, convert, estimate, marginal
from plp.commands.bn.options import reporting
from plp.commands.bn.query import query
from plp.commands.bn.show import show


class ReportingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        with reporting():
            return super().invoke(ctx)


@click.group("bn", cls=ReportingGroup, commands=[query, show, convert, estimate, compose, combine, marginal])
def command() -> None:
    """Work with Dempster-Shafer belief networks."""
