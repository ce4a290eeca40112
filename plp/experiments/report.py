"""What is made from the results: report.md, the plots and stages.csv. All of it can be made again."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from compile.errors import InputError
from compile.files import read_text
from plp.experiments import tables
from plp.experiments.curves import Curve, contenders, curves
from plp.experiments.plots import Look, overview_plot, series_plot
from plp.experiments.rows import Row
from plp.experiments.search import next_runs
from plp.experiments.store import RESULTS
from plp.experiments.sweep import Key, Series, Sweep
from plp.runtime.output import emit, to_csv

REPORT, STAGES = "report.md", "stages.csv"
OPENING, CLOSING = "<!-- plp experiment -->", "<!-- end of plp experiment -->"
HEADLINES = "<!-- plp experiment: headlines -->"  # in place of the opening, for the short table


def write_report(sweep: Sweep, rows: Sequence[Row], folder: Path, look: Look) -> tables.Table:
    """Returns the summary."""
    kind = look.format
    found = [curves(series, rows) for series in sweep.series]
    panels = [contenders(series, own) for series, own in zip(sweep.series, found, strict=True)]
    for panel in panels if "series" in look.kinds else ():
        emit(series_plot(panel, look), folder / _plot_name(panel[0].series, kind), force=True)
    if "overview" in look.kinds:
        emit(overview_plot(sweep.title, panels, look), folder / f"overview.{kind}", force=True)
    emit(to_csv(_stage_rows(rows)), folder / STAGES, force=True)
    paragraphs = [
        *_summary(sweep, rows, panels, look),
        *_trouble(rows),
        *(text for own in found for text in _details(list(own.values()), look)),
        *_setting(rows),
    ]
    emit("\n\n".join(paragraphs) + "\n", folder / REPORT, force=True)
    return tables.reach_table(panels)


def write_table(sweep: Sweep, rows: Sequence[Row], page: Path) -> None:
    """Put the table of wins and losses between the two marks in a page of Markdown."""
    before, opening, after = around_marks(page)
    panels = [contenders(series, curves(series, rows)) for series in sweep.series]
    duels = tables.headline_table(panels) if opening == HEADLINES else tables.duel_table(panels)
    table = duels if duels.rows else tables.reach_table(panels)
    text = "\n\n".join([opening, *_gaps(sweep, rows), _markdown(table), CLOSING])
    emit(before + text + after, page, force=True)


def around_marks(page: Path) -> tuple[str, str, str]:
    """What the page has before its table, the table's opening mark, and what comes after."""
    text = read_text(page)
    before, opening, rest = text.partition(HEADLINES if HEADLINES in text else OPENING)
    _, closing, after = rest.partition(CLOSING)
    if not closing:
        raise InputError(f"{page} has no place for the table\nAdd the lines {OPENING} and {CLOSING}")
    return before, opening, after


def _gaps(sweep: Sweep, rows: Sequence[Row]) -> Iterator[str]:
    if missing := len({run.key for run in sweep.fixed_runs()} - {row.key for row in rows}):
        yield f"**The sweep is not complete: {missing:,} of its runs are missing.**"
    if searches := dict.fromkeys(run.series.name for run in next_runs(sweep, rows)):
        yield f"**The search has not ended for {_escaped(', '.join(searches))}.**"


def _plot_name(series: Series, kind: str) -> str:
    return f"series-{series.name}.{kind}"


def _stage_rows(rows: Sequence[Row]) -> Iterator[Sequence[object]]:
    yield [*Key._fields, "stage", "measure", "value"]
    for row in rows:
        for stage, measures in row.stages.items():
            yield from ([*row.key, stage, name, value] for name, value in measures.items())


def _summary(
    sweep: Sweep, rows: Sequence[Row], panels: Sequence[Sequence[Curve]], look: Look
) -> Iterator[str]:
    yield f"# {_escaped(sweep.title)}"
    yield (
        f"Written by `plp experiment` from [{RESULTS}]({RESULTS}). A time is that of the whole process,\n"
        "start-up included, and the median over any seeds and repeats. A `+` marks the largest size of\n"
        "the series: the solver may reach further. Otherwise time stopped it, unless a cause is named.\n"
        "Losses and doubtful answers are in bold."
    )
    yield from _gaps(sweep, rows)
    if (duels := tables.duel_table(panels)).rows:
        yield _markdown(duels)
    if any(len(group) > 1 for series in sweep.series for group in series.contenders):
        yield (
            "ProbLog's compiler is its best for the series: of those that other solvers never outvoted,\n"
            "the one that got furthest, and there was fastest. The series' own table has them all."
        )
    if "overview" in look.kinds:
        yield f"![Time against size, for each series](overview.{look.format})"
    yield "## Reach and growth"
    yield "Growth is fitted to the time less start-up."
    yield _markdown(tables.reach_table(panels))


def _trouble(rows: Sequence[Row]) -> Iterator[str]:
    yield "## Disagreements"
    disagreements = tables.disagreement_table(rows)
    yield _markdown(disagreements) if disagreements.rows else "No two runs were found to disagree."
    if (failures := tables.failure_table(rows)).rows:
        yield "## Refusals and failures"
        yield _markdown(failures)


def _details(own: Sequence[Curve], look: Look) -> Iterator[str]:
    series = own[0].series
    yield f"## {_escaped(series.name)}"
    yield (
        f"{_escaped(series.title)}. Limits: {series.timeout:g} s and {series.memory / 2**20:,.0f} MB. "
        f"Seeds: {', '.join(map(str, series.seeds))}. Repeats: {series.repeats}."
    )
    yield _markdown(tables.time_table(own))
    if "series" in look.kinds:
        yield f"![Time and sizes]({_plot_name(series, look.format)})"


def _setting(rows: Sequence[Row]) -> Iterator[str]:
    if measured := [row for row in rows if row.finished]:
        yield "## Versions and hardware"
        settings = dict.fromkeys((row.versions, row.hardware) for row in measured)
        yield _markdown(tables.Table(["software", "hardware"], list(settings)))
        days = sorted({row.finished[:10] for row in measured})
        yield f"Measured on {days[0]}." if len(days) == 1 else f"Measured from {days[0]} to {days[-1]}."


def _markdown(table: tables.Table) -> str:
    def line(cells: Sequence[str]) -> str:
        shown = (
            f"**{_escaped(cell)}**" if isinstance(cell, tables.Loss) else _escaped(cell) for cell in cells
        )
        return f"| {' | '.join(shown)} |"

    return "\n".join([line(table.header), "|---" * len(table.header) + "|", *map(line, table.rows)])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))
