"""The `plp bn` commands for sources of evidence: combine, discount, measure and distance."""

import json
from itertools import combinations
from pathlib import Path
from typing import Any

import click

import bn
from bn.errors import located
from bn.sets.combination import COMBINATIONS, Combination
from bn.views.display import Sheet, number_text, subset_text
from plp.commands.bn import options as shared
from plp.commands.bn.evidence import read_observations
from plp.runtime.output import emit

exact_option = click.option("--exact", is_flag=True, help="Print fractions.")


@click.command()
@click.argument("files", type=shared.FILE, nargs=-1, required=True)
@click.option("--rule", type=click.Choice(COMBINATIONS), default="dempster", show_default=True)
@click.option("--discount", "rates", metavar="RATE,...", help="The discount of each source, or one for all.")
@shared.optional_output_option
@shared.format_option
@exact_option
@shared.limit_option
@shared.force_option
def combine(
    files: tuple[Path, ...],
    rule: Combination,
    rates: str | None,
    output: Path | None,
    style: str,
    exact: bool,
    limit: int,
    force: bool,
) -> None:
    """Combine any number of assignments."""
    each = rates.split(",") if rates else ["0"]
    if len(each) not in (1, len(files)):
        raise click.UsageError(f"--discount has {len(each)} rates for {len(files)} sources")
    shared.check_output(output, force, *files)
    sources = []
    for file, rate in zip(files, each * len(files), strict=False):
        source = shared.read_assignment(file, limit)
        with located(str(file)):
            sources.append(source.discount(rate))
    result = bn.combine(sources, rule, limit=limit)
    shares_conflict = len(sources) > 1 and rule not in ("disjunctive", "cautious")
    conflict = sources[0].conflict(*sources[1:], limit=limit) if shares_conflict else None
    shared.deliver(result, output, force, style, exact)
    if conflict is not None:
        click.echo(f"conflict: {number_text(conflict if exact else float(conflict))}", err=not output)


@click.command()
@click.argument("file", type=shared.FILE)
@click.argument("rate")
@shared.optional_output_option
@shared.format_option
@exact_option
@shared.limit_option
@shared.force_option
def discount(
    file: Path, rate: str, output: Path | None, style: str, exact: bool, limit: int, force: bool
) -> None:
    """Move a share of each mass to the whole frame.

    RATE is from 0 to 1. A source that is reliable 9 times in 10 has the rate 0.1.
    """
    shared.check_output(output, force, file)
    shared.deliver(shared.read_assignment(file, limit).discount(rate), output, force, style, exact)


@click.command()
@click.argument("file", type=shared.FILE)
@click.option("--set", "sets", multiple=True, metavar="VAR=A,B", help="A set; by default, each focal one.")
@shared.format_option
@exact_option
@shared.limit_option
def measure(file: Path, sets: tuple[str, ...], style: str, exact: bool, limit: int) -> None:
    """Give the mass, belief, plausibility and commonality of sets."""
    source = shared.read_assignment(file, limit)
    events: list[Any] = [read_observations([text], source.variables) for text in sets] or list(source.masses)
    if len(events) * len(source) > limit:
        raise bn.LimitError(
            f"{len(events):,} sets are too many to measure; name some with --set, or raise --limit"
        )
    measures = source.mass, source.belief, source.plausibility, source.commonality
    names = [measure.__name__ for measure in measures]
    rows = [
        (bn.Subset(source.variables, event), [measure(event) for measure in measures]) for event in events
    ]
    if style == "json":
        records = [
            {"set": list(s), **shared.numbers_record(dict(zip(names, m, strict=True)), exact)}
            for s, m in rows
        ]
        click.echo(json.dumps({"sets": records}))
        return
    cells = [
        (subset_text(s), *(number_text(n if exact else float(n)) for n in numbers)) for s, numbers in rows
    ]
    emit(Sheet((", ".join(source.variables), *names), cells).text() + "\n")


@click.command()
@click.argument("files", type=shared.FILE, nargs=-1, required=True)
@shared.format_option
@shared.limit_option
def distance(files: tuple[Path, ...], style: str, limit: int) -> None:
    """Give Jousselme's distance and the conflict between each two assignments."""
    if len(files) < 2:
        raise click.UsageError("a distance needs two or more files")
    sources = [(str(file), shared.read_assignment(file, limit)) for file in files]
    header = "first", "second", "distance", "conflict"
    rows = [
        (first, second, a.distance(b, limit=limit), float(a.conflict(b, limit=limit)))
        for (first, a), (second, b) in combinations(sources, 2)
    ]
    if style == "json":
        click.echo(json.dumps({"pairs": [dict(zip(header, row, strict=True)) for row in rows]}))
    else:
        emit(Sheet(header, [(*row[:2], *map(number_text, row[2:])) for row in rows]).text() + "\n")
