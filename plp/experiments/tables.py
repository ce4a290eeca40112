"""Curves as tables of plain text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plp.experiments.curves import Curve, Point
from plp.experiments.rows import Row
from plp.experiments.solvers import display_name
from plp.experiments.sweep import Series

LEVEL = 1.1  # times within this factor are taken for equal
FAILURES = {
    "timeout": "out of time",
    "memory": "out of memory",
    "limit": "gave up",
    "error": "failed",
    "refused": "refused",
    "skipped": "skipped",
}


class Loss(str):
    """A cell to stress: the first solver did worse, or an answer is in doubt."""


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def show_seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.1f} s"


def reach_table(panels: Iterable[Sequence[Curve]]) -> Table:
    rows = [
        [c.series.name, display_name(c.solver), _reach(c), str(c.growth) if c.series.grows else ""]
        for curves in panels
        for c in curves
    ]
    return Table(["series", "solver", "largest finished", "growth of the time"], rows)


def duel_table(panels: Sequence[Sequence[Curve]]) -> Table:
    """Each series' first solver against each of its others."""
    pairs = [(curves[0], rival) for curves in panels for rival in curves[1:]]
    name = _first(pairs)
    header = [
        "series",
        f"{name} finishes",
        "rival",
        "rival finishes",
        f"{name} at the largest that both finish",
    ]
    rows = [
        [_named(a.series), _reach(a, b), display_name(b.solver), _reach(b), _at_largest(a, b), _losses(a, b)]
        for a, b in pairs
    ]
    return Table([*header, f"{name} loses at"], rows)


def headline_table(panels: Sequence[Sequence[Curve]]) -> Table:
    """A row for each series that is marked as a headline: its first solver, and the best of the others."""
    pairs = [
        (curves[0], max(curves[1:], key=lambda curve: curve.merit))
        for curves in panels
        if curves[0].series.is_headline and curves[1:]
    ]
    rows = [
        [a.series.title, _headline(a, b), f"{display_name(b.solver)}: {_reach(b, with_unit=True)}"]
        for a, b in pairs
    ]
    return Table(["problem", f"the largest that {_first(pairs)} solves", "and its best rival"], rows)


def time_table(curves: Sequence[Curve]) -> Table:
    series = curves[0].series
    cells = {(curve.solver, point.size): _cell(point) for curve in curves for point in curve.points}
    sizes = series.sizes if series.starts is None else sorted({size for _, size in cells})
    rows = [[series.label(size), *(cells.get((c.solver, size), "") for c in curves)] for size in sizes]
    return Table([series.unit, *(display_name(curve.solver) for curve in curves)], rows)


def disagreement_table(rows: Iterable[Row]) -> Table:
    found = {
        (
            r.series,
            r.file or f"{r.size:,}",
            str(r.seed),
            r.solver,
            ", ".join(r.disagrees_with.split()),
            r.message,
        )
        for r in rows
        if r.disagrees_with
    }
    order = sorted(found, key=lambda cells: (cells[0], len(cells[1]), cells))
    return Table(["series", "size", "seed", "solver", "differs from", "first difference"], order)


def failure_table(rows: Iterable[Row]) -> Table:
    """The first reason of each solver in each series, where the status alone does not tell it."""
    first: dict[tuple[str, str], Sequence[str]] = {}
    for row in rows:
        if row.status in ("limit", "refused", "error"):
            cells = row.series, row.file or f"{row.size:,}", display_name(row.solver), row.message
            first.setdefault((row.series, row.solver), cells)
    return Table(["series", "first at", "solver", "reason"], list(first.values()))


def _first(pairs: Iterable[tuple[Curve, Curve]]) -> str:
    names = {display_name(first.solver) for first, _ in pairs}
    return names.pop() if len(names) == 1 else "the first"


def _headline(ours: Curve, theirs: Curve) -> str:
    """With no column for the ratio, it is also a loss to get as far and be slower."""
    text, (_, reach, speed), (_, rivals_reach, rivals_speed) = (
        _reach(ours, theirs, True),
        ours.merit,
        theirs.merit,
    )
    return Loss(text) if reach == rivals_reach and speed < LEVEL * rivals_speed else text


def _named(series: Series) -> str:
    return f"{series.name}, {series.unit}" if series.grows else series.name


def _cell(point: Point) -> str:
    text = show_seconds(point.seconds) if point.status == "ok" else FAILURES[point.status]
    if 0 < len(point.finished) < len(point.rows):
        text += f" ({len(point.finished)} of {len(point.rows)} finished)"
    return Loss(f"{text}, disagrees") if point.disputed else text


def _reach(curve: Curve, rival: Curve | None = None, with_unit: bool = False) -> str:
    series, last = curve.series, curve.last
    if not series.grows:
        text = f"{len(curve.solved)} of {len(series.sizes)} files"
    elif last is None:
        text = "none"
    else:
        size = f"{last.size:,}{'+' if last.size == series.sizes[-1] else ''}"
        text = f"{size}{f' {series.unit}' * with_unit} in {show_seconds(last.seconds)}"
    text += _early_stop(curve)
    if any(point.disputed for point in curve.points):
        return Loss(f"{text}, disagrees")
    # A search leaves out sizes below the reach, and those are no loss.
    tried, unsolved = (
        {point.size for point in curve.points},
        rival.solved.keys() - curve.solved if rival else (),
    )
    return Loss(text) if any(size in tried or not last or size > last.size for size in unsolved) else text


def _early_stop(curve: Curve) -> str:
    """What else than time kept a solver from going further. More time would not have helped it."""
    if curve.series.grows:
        return f", then {FAILURES[curve.stop]}" if curve.stop and curve.stop != "timeout" else ""
    counts = Counter(p.status for p in curve.points if p.status not in ("ok", "timeout", "skipped"))
    return "".join(f", {count} {FAILURES[status]}" for status, count in counts.items())


def _at_largest(ours: Curve, theirs: Curve) -> str:
    """Among files, the largest is the one that took the two of them longest."""
    both = {
        size: (ours.solved[size].seconds, theirs.solved[size].seconds)
        for size in ours.solved.keys() & theirs.solved
    }
    if not both:
        return ""
    size = max(both) if ours.series.grows else max(both, key=lambda size: sum(both[size]))
    ratio, where = both[size][0] / both[size][1], ours.series.label(size)
    if ratio > LEVEL:
        return Loss(f"{ratio:.1f}× slower at {where}")
    return f"{1 / ratio:.1f}× faster at {where}" if ratio < 1 / LEVEL else f"level at {where}"


def _losses(ours: Curve, theirs: Curve) -> str:
    losses = []
    for point in ours.points:
        if (rival := theirs.solved.get(point.size)) and point.seconds > LEVEL * rival.seconds:
            how = f"{point.seconds / rival.seconds:.1f}× slower" if point.status == "ok" else "no answer"
            losses.append(f"{ours.series.label(point.size)} ({how})")
    return Loss("; ".join(losses)) if losses else "no size" if ours.series.grows else "no file"
