"""The `plp` command, run as a user would run it."""

import shlex

from click.testing import CliRunner

from plp.commands.main import main


def run(line, code=0):
    """The result of a command line, which must end with this exit code and never with a traceback."""
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    assert code == 0 or result.stdout == ""
    return result
