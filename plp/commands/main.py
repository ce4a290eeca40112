"""The entry point. A subcommand's module is imported only when it is called, to keep start-up short."""

from importlib import import_module

import click

# Each name is a module of this package that defines `command`.
SUBCOMMANDS = ("bn",)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return None
        command: click.Command = import_module(f"plp.commands.{cmd_name}").command
        return command


@click.group(cls=LazyGroup)
def main() -> None:
    """Exact reasoning under uncertainty."""
