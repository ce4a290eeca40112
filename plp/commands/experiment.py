"""`plp experiment`"""

from __future__ import annotations

import shlex
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from compile.monitor import Notice
from plp.experiments.families.family import Axis, Task
from plp.runtime.output import files_opened, require_distinct

if TYPE_CHECKING:
    from plp.experiments.pools import Pool
    from plp.experiments.store import Store
    from plp.experiments.sweep import Sweep


def _numbers(_: click.Context, __: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(number) for number in text.split(",")]
    except ValueError:
        raise click.BadParameter("write whole numbers between commas, as in 4,8,16") from None


def _names(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for text in texts for name in text.split(",")] or None


def _words(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    try:
        return None if text is None else shlex.split(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _list_families(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from plp.experiments.families import FAMILIES
        from plp.experiments.progress import print_table
        from plp.experiments.tables import Table

        rows = [(family.name, family.axis, family.unit, family.title) for family in FAMILIES.values()]
        print_table(Table(("family", "axis", "size", "kind"), rows))
        context.exit()


@click.command("experiment")
@click.argument("files", nargs=-1, metavar="[SWEEP.toml | FILE...]")
@click.option(
    "--family", "families", multiple=True, metavar="NAME", callback=_names, help="Sweep this family."
)
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_families,
    help="List the families.",
)
@click.option(
    "--generator", metavar="COMMAND", callback=_words, help="Sweep what it prints for {size}, {seed}."
)
@click.option("--axis", type=click.Choice(get_args(Axis)), help="What the size enlarges.")
@click.option("-q", "--query", metavar="GOAL", help="Ask this. On the query axis, {i} runs up to the size.")
@click.option("--sizes", metavar="N,N,...", callback=_numbers)
@click.option("--start", type=click.IntRange(1), metavar="N", help="Search for the largest size, from here.")
@click.option(
    "--solvers",
    multiple=True,
    metavar="NAME,...",
    callback=_names,
    help="Backends, problog, problog:COMPILER, problog:best, pyagrum, ganak or toulbar2.  [default: auto]",
)
@click.option("--task", type=click.Choice(get_args(Task)), help="The command to measure.  [default: query]")
@click.option("--seeds", metavar="N,N,...", callback=_numbers, help="[default: 0]")
@click.option("--repeats", type=click.IntRange(1), metavar="N", help="[default: 1]")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="For each run.  [default: 20]",
)
@click.option("--memory", metavar="SIZE", help="For each run.  [default: 4G]")
@click.option("--herbrand", is_flag=True, default=None, help="Let every variable range over the constants.")
@click.option("--domain", type=click.IntRange(0), metavar="N", help="As --herbrand, with N constants.")
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Runs at a time.  [default: 1]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="FOLDER", help="[default: results/NAME]"
)
@click.option("--force", is_flag=True, help="Start afresh, and replace the results in the folder.")
@click.option("--plots", type=click.Choice(["svg", "png", "pdf"]), default="svg", show_default=True)
@click.option("--draw", type=click.Choice(["overview", "series"]), help="Draw only these plots.")
@click.option("--no-titles", is_flag=True, help="Leave the titles out of the plots.")
@click.option("--no-verdicts", is_flag=True, help="Leave the fitted growth out of the plots.")
@click.option(
    "--table-in",
    "pages",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Update the table in this page of Markdown.",
)
@click.option("--no-run", is_flag=True, help="Only write the report, from the results so far.")
def command(
    files: tuple[str, ...],
    families: list[str] | None,
    generator: list[str] | None,
    axis: Axis | None,
    query: str | None,
    jobs: int | None,
    scheduler: str | None,
    output: Path | None,
    force: bool,
    plots: str,
    draw: str | None,
    no_titles: bool,
    no_verdicts: bool,
    pages: tuple[Path, ...],
    no_run: bool,
    **settings: Any,
) -> None:
    """Measure solvers on ever larger inputs.

    The inputs are those of a sweep's TOML file, built-in families, a generator's output, one program that
    grows along --axis, or else each FILE as it stands. The same command again resumes the sweep.
    """
    from plp.experiments.plots import Look
    from plp.experiments.progress import print_table
    from plp.experiments.report import REPORT, around_marks, write_report, write_table
    from plp.experiments.store import RESULTS, open_store

    if force and no_run:
        raise click.UsageError("--force would delete the results that --no-run reports")
    with files_opened() as inputs:
        growth = _given(axis=axis, query=query)
        name, sweep = _sweep(files, families or [], generator, growth, _given(**settings))
    folder = output or Path("results", name)
    for written in RESULTS, REPORT:
        require_distinct(folder / written, inputs)
    if no_run and not (folder / RESULTS).is_file():
        raise click.UsageError(f"{folder} has no results to report")
    for page in pages:
        around_marks(page)  # to refuse it before the work
    # The pool comes first, so that --force deletes nothing if the sweep cannot start.
    pools = nullcontext() if no_run else _pool(sweep, jobs, scheduler)
    with pools as pool, open_store(folder, sweep, force) as store:
        if pool:
            _run(sweep, store, pool)
        look = Look(plots, not no_titles, not no_verdicts)
        print_table(write_report(sweep, store.rows, folder, look._replace(kinds=(draw,)) if draw else look))
        for page in pages:
            write_table(sweep, store.rows, page)
    click.echo(f"The report is {folder / REPORT}", err=True)
    if count := sum(bool(row.disagrees_with) for row in store.rows):
        click.echo(Notice(f"answers disagree in {count} of the runs: see the report"), err=True)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _sweep(
    files: tuple[str, ...],
    families: list[str],
    generator: list[str] | None,
    growth: dict[str, Any],
    settings: dict[str, Any],
) -> tuple[str, Sweep]:
    """The sweep, and a name for its folder."""
    from plp.experiments.description import quick_sweep, read_sweep

    if any(file.lower().endswith(".toml") for file in files):
        if len(files) > 1 or families or generator or growth:
            raise click.UsageError("a sweep's file names its own inputs and axes, so give it alone")
        return Path(files[0]).stem, read_sweep(Path(files[0]), settings)
    series: list[dict[str, Any]] = [{"family": family} for family in families]
    series += [{"generator": generator}] if generator else []
    if files and growth:
        series += [{"program": file} for file in files]
    elif files and "sizes" in settings and not series:
        raise click.UsageError("say with --axis what --sizes should enlarge")
    elif files:
        series.append({"files": list(files)})
    if not series:
        raise click.UsageError("give a sweep's TOML file, --family, --generator, or files to run")
    sweep = quick_sweep([values | growth for values in series], settings)
    return sweep.series[0].name, sweep


def _pool(sweep: Sweep, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Pool]:
    from plp.experiments.pools import dask_pool, local_pool
    from plp.experiments.solvers import require

    if scheduler:
        return dask_pool(scheduler, jobs)
    for series in sweep.series:
        for solver in series.solvers:
            require(solver)
    return local_pool(jobs or 1)


def _run(sweep: Sweep, store: Store, pool: Pool) -> None:
    from plp.experiments.progress import progress
    from plp.experiments.runner import run_sweep
    from plp.runtime.supervisor import exit_on_terminate

    is_search = any(series.starts is not None for series in sweep.series)
    done, total = len(store.rows), None if is_search else sum(1 for _ in sweep.runs())
    if done:
        share = f"{done:,} runs" if total is None else f"{done:,} of the {total:,} runs"
        click.echo(f"{store.folder} already holds {share}", err=True)
    if done != total and not pool.slots():
        click.echo(Notice("the cluster has no workers, so the sweep waits for one"), err=True)
    # Leaving by an exception removes the temporary files of the runs under way.
    with exit_on_terminate(), progress(done, total) as show:
        run_sweep(sweep, store, pool, show)
