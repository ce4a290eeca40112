"""The `%%plp` cell of IPython and Jupyter."""

import argparse
import shlex
from typing import Any, NoReturn

from compile.errors import InputError, PlpError
from plp.api.functions import query
from plp.api.loading import parse, what_if
from plp.language.asking import with_queries
from plp.tasks.answers import Answers


class _Options(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\n{self.format_usage().strip()}")


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext plp` calls. It adds the cell magic `%%plp` to this IPython shell."""
    from IPython.core.error import UsageError

    def plp(line: str, cell: str) -> Answers:
        """Answer the queries of the program in this cell. `-o NAME` keeps the program in a variable."""
        try:
            return _answer(line, cell, shell.user_ns)
        except PlpError as error:
            raise UsageError(str(error)) from None  # which IPython shows without a traceback

    shell.register_magic_function(plp, "cell")


def _change(text: str) -> tuple[str, str]:
    atom, _, chance = text.rpartition("=")
    if not atom or not chance:
        raise argparse.ArgumentTypeError("write an atom and its probability, as in rain=0.5")
    return atom, chance


def _answer(line: str, cell: str, variables: dict[str, object]) -> Answers:
    parser = _Options(prog="plp", add_help=False, argument_default=argparse.SUPPRESS)
    parser.add_argument("-q", "--query", action="append", default=[])
    parser.add_argument("-e", "--evidence", action="append", default=[])
    parser.add_argument("--set", action="append", default=[], type=_change, metavar="ATOM=P")
    parser.add_argument("-o", "--output", metavar="NAME")
    parser.add_argument("--folder", default=".")
    for name, kind in {"--semantics": str, "--backend": str, "--domain": int, "--timeout": float}.items():
        parser.add_argument(name, type=kind)
    for name in ("--exact", "--herbrand", "--allow-python"):
        parser.add_argument(name, action="store_true")
    try:
        options = vars(parser.parse_args(shlex.split(line)))
    except ValueError as error:
        raise error if isinstance(error, InputError) else InputError(f"in the options: {error}") from None
    program = parse(cell, allow_python=options.pop("allow_python", False), folder=options.pop("folder"))
    if "output" in options:
        variables[options.pop("output")] = program
    if changes := options.pop("set"):
        program = what_if(program, dict(changes))
    evidence = dict.fromkeys(options.pop("evidence"), True)
    return query(with_queries(program, options.pop("query"), "-q"), evidence=evidence, **options)
