"""The options that choose among the semantics."""

import click

from plp.commands.options import Decorator
from plp.tasks.semantics import REMEDIES


def semantics_option(*names: str) -> Decorator:
    return click.option(
        "--semantics",
        type=click.Choice(names),
        help="What a cycle through negation means.  [default: well-founded; credal in the asp dialect]",
    )


inconsistent_option = click.option(
    "--inconsistent",
    type=click.Choice(REMEDIES),
    default=REMEDIES[0],
    show_default=True,
    help="Refuse a total choice with no stable model, or condition on there being one.",
)
