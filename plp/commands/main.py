"""The entry point. A subcommand's module is imported only when it is called, to keep start-up short."""

import sys
from importlib import import_module
from typing import Any

import click

from compile.errors import LimitError, PlpError

# Each is a module of this package that defines `command`.
SUBCOMMANDS = {
    name: name
    for name in (
        "query",
        "mpe",
        "map",
        "explain",
        "decide",
        "sample",
        "learn",
        "check",
        "ground",
        "models",
        "belief",
        "compare",
        "export",
        "graph",
        "experiment",
        "bn",
    )
} | {"import": "importing"}
ALIASES = {"dt": "decide", "lfi": "learn"}  # ProbLog's names

EXIT_INPUT, EXIT_LIMIT, EXIT_INTERRUPTED = 1, 3, 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        cmd_name = ALIASES.get(cmd_name, cmd_name)
        if cmd_name not in SUBCOMMANDS:
            return None
        command: click.Command = import_module(f"plp.commands.{SUBCOMMANDS[cmd_name]}").command
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Help is printed before `invoke`, and that can fail too. click ends quietly on a broken pipe."""
        try:
            return super().main(*arguments, **options)
        except OSError as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(EXIT_INPUT)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except PlpError as error:
            click.echo(error, err=True)
            sys.exit(EXIT_LIMIT if isinstance(error, LimitError) else EXIT_INPUT)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(EXIT_INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="plp")
def main() -> None:
    """Exact reasoning under uncertainty: probabilistic logic programs and belief networks."""
