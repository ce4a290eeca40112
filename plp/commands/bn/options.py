"""What the `plp bn` commands share: options, reading a model, and reporting errors."""

import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import click

import bn
from bn.errors import located
from bn.inference.factors import EXPANSIONS, Expansion
from bn.sets.limits import DEFAULT_LIMIT
from bn.sets.masses import Mass
from compile.digits import fraction_text
from compile.errors import LimitError, PlpError
from plp.runtime.output import emit, require_distinct, require_writable

Function = TypeVar("Function", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False)

force_option = click.option("--force", is_flag=True, help="Replace output files that exist.")
output_option = click.option("-o", "--output", type=FILE, required=True, help="The JSON file to write.")
limit_option = click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=DEFAULT_LIMIT,
    show_default=True,
    metavar="N",
    help="The most focal sets to hold at once.",
)
optional_output_option = click.option("-o", "--output", type=FILE, help="A JSON file to write instead.")
format_option = click.option(
    "--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True
)
exact_option = click.option("--exact", is_flag=True, help="Compute in fractions.")


def bif_options(function: Function) -> Function:
    discount = click.option("--discount", metavar="RATE", help="For BIF: the share of each row left unknown.")
    expansion = click.option(
        "--expansion", type=click.Choice(EXPANSIONS), help="For BIF: how rows extend to sets of parents."
    )
    return discount(expansion(function))


@contextmanager
def reporting() -> Iterator[None]:
    """Print the library's warnings and errors, and exit with the code for each."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", bn.BeliefWarning)
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        try:
            yield
        except (PlpError, MemoryError) as error:
            message = error.message if isinstance(error, PlpError) else "out of memory; lower --limit"
            click.echo(f"error: {message}", err=True)
            raise SystemExit(3 if isinstance(error, LimitError | MemoryError) else 1) from None
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            hint = f"\nTry '{error.ctx.command_path} --help'." if error.ctx else ""
            click.echo(f"error: {error.format_message()}{hint}", err=True)
            raise SystemExit(2) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None


def warn(message: str) -> None:
    click.echo(f"warning: {message}", err=True)


def read_model(
    path: Path, limit: int = DEFAULT_LIMIT, discount: str | None = None, expansion: Expansion | None = None
) -> bn.BeliefNetwork | bn.BasicAssignment:
    if path.suffix.lower() == ".bif":
        return bn.load_bif(path, discount=discount or 0, expansion=expansion or "ballooning")
    if discount or expansion:
        raise click.UsageError("--discount and --expansion apply only to .bif files")
    if str(path) == "-":
        with located("standard input"):
            return bn.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"), limit=limit)
    return bn.load(path, limit=limit)


def read_assignment(path: Path, limit: int) -> bn.BasicAssignment:
    model = read_model(path, limit)
    if not isinstance(model, bn.BasicAssignment):
        raise bn.BeliefError(f"{path} is a network, not an assignment; `plp bn marginal` makes one from it")
    return model


def check_output(output: Path | None, force: bool, *inputs: Path | None) -> None:
    """Refuse, before the work starts, a file that cannot be written or is one of the inputs."""
    require_distinct(output, filter(None, inputs))
    require_writable(output, force)


def deliver(
    assignment: bn.BasicAssignment, output: Path | None, force: bool, style: str, exact: bool
) -> None:
    """Write an assignment to a file, or else print it: as a table, or as that file would have it."""
    if output or style == "json":
        emit(bn.dumps(assignment), output, force)
    else:
        emit(f"{assignment if exact else in_floats(assignment)}\n")


def numbers_record(numbers: Mapping[str, Mass], exact: bool) -> dict[str, Any]:
    """Floats for JSON. `exact` repeats them as fractions, under a key of that name."""
    fractions = {"exact": {key: fraction_text(Fraction(n)) for key, n in numbers.items()}} if exact else {}
    return {key: float(number) for key, number in numbers.items()} | fractions


def in_floats(assignment: bn.BasicAssignment) -> bn.BasicAssignment:
    masses = [(focal, float(mass)) for focal, mass in assignment.masses.items()]
    return bn.BasicAssignment(assignment.variables, masses, open_world=True)


def as_network(model: bn.BeliefNetwork | bn.BasicAssignment) -> bn.BeliefNetwork:
    return bn.BeliefNetwork.from_assignment(model) if isinstance(model, bn.BasicAssignment) else model


def picture_format(path: Path, formats: Collection[str], force: bool) -> str:
    """Check a picture's path before the work starts, and return the format that its suffix names."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in formats:
        raise click.UsageError(f"{path} must end in one of: {', '.join(f'.{name}' for name in formats)}")
    require_writable(path, force)
    return kind
