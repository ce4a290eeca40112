"""What the `plp bn` commands share: options, reading a model, and reporting errors."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

import bn
from bn.errors import unknown
from bn.inference.factors import EXPANSIONS, Expansion
from bn.sets.limits import DEFAULT_LIMIT
from compile.errors import LimitError, PlpError
from compile.files import check_writable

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
    return bn.load(path, limit=limit)


def as_network(model: bn.BeliefNetwork | bn.BasicAssignment) -> bn.BeliefNetwork:
    return bn.BeliefNetwork.from_assignment(model) if isinstance(model, bn.BasicAssignment) else model


def picture_format(path: Path, formats: Collection[str], force: bool) -> str:
    """Check a picture's path before the work starts, and return the format that its suffix names."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in formats:
        raise click.UsageError(f"{path} must end in one of: {', '.join(f'.{name}' for name in formats)}")
    check_writable(path, force=force)
    return kind


def read_observations(texts: Sequence[str], variables: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Read each VAR=VALUE or VAR=VALUE,VALUE. Two observations of one variable must both hold."""
    given: dict[str, list[str]] = {}
    for text in texts:
        name, rest = _split_name(text, variables)
        values = _split_values(rest, variables[name])
        if stray := [value for value in values if value not in variables[name]]:
            raise unknown(f"value of {name}:", stray[0], variables[name])
        given[name] = [value for value in values if value in given.get(name, values)]
    return given


def _split_name(text: str, variables: Collection[str]) -> tuple[str, str]:
    """Names and values may hold an equals sign, so take the longest name that is a variable."""
    splits = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
    if not splits:
        raise click.UsageError(f"--given takes VAR=VALUE, not {text!r}")
    for name, rest in reversed(splits):
        for spelling in (name, name.strip()):
            if spelling in variables:
                return spelling, rest
    raise unknown("variable", splits[0][0], variables)


def _split_values(text: str, known: Collection[str]) -> list[str]:
    """Values may hold commas, so take the longest run of pieces that is a value."""
    pieces, values = text.split(","), []
    while pieces:
        runs = ((end, ",".join(pieces[:end])) for end in range(len(pieces), 0, -1))
        matches = ((end, value) for end, run in runs for value in (run, run.strip()) if value in known)
        end, value = next(matches, (1, pieces[0].strip()))
        values.append(value)
        del pieces[:end]
    return values
