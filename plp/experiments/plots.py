"""Curves as pictures. A run that gave no answer is a mark, never a point of its curve."""

from collections.abc import Callable, Sequence
from io import BytesIO
from math import ceil
from operator import attrgetter

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation

from plp.experiments.curves import Curve
from plp.experiments.growth import Growth, growth
from plp.experiments.rows import Row
from plp.experiments.solvers import PROBLOG, PYAGRUM, display_name, is_backend

WIDE = 30  # sizes that span this factor get a logarithmic axis
GREY = "#6b6b6b"

# Okabe and Ito's colours, which colour-blind readers can tell apart. A solver keeps its own in every plot.
_COLOURS = {"auto": "#0072b2", "sdd": "#56b4e9", "clingo": "#e69f00", "lifted": "#cc79a7", "jtree": "#332288"}
_COLOURS |= {"frontier": "#999933", PROBLOG: "#d55e00", PYAGRUM: "#009e73"}
_COMPILER_MARKERS = {"sdd": "D", "sddx": "p", "fsdd": "h"}
_MARKS = {
    "timeout": ("^", "out of time"),
    "memory": ("X", "out of memory"),
    "limit": (">", "gave up at a limit"),
    "refused": ("v", "refused"),
    "error": ("P", "failed"),
}
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # titles are the user's text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e8e8e8",
    "legend.borderaxespad": 0,
    "legend.labelspacing": 0.25,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "plp",  # so that equal results give equal files
}


def series_plot(curves: Sequence[Curve], kind: str) -> bytes:
    """The time, and beside it the sizes that explain it."""
    series = curves[0].series
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(9, 3.9 + 0.16 * len(curves)), layout="constrained")
        figure.suptitle(series.title, fontweight="bold", fontsize=11)
        times, sizes = figure.subplots(1, 2)
        _times(times, curves)
        _sizes(sizes, curves)
        return _render(figure, kind)


def overview_plot(title: str, panels: Sequence[Sequence[Curve]], kind: str) -> bytes:
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows, legend = ceil(len(panels) / columns), 0.16 * max(map(len, panels))
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(max(4 * columns, 6), 0.4 + (3.1 + legend) * rows), layout="constrained")
        figure.suptitle(title, fontweight="bold", fontsize=12)
        for position, curves in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, position)
            axes.set_title(curves[0].series.name, fontweight="bold")
            _times(axes, curves)
        return _render(figure, kind)


def _times(axes: Axes, curves: Sequence[Curve]) -> None:
    series = curves[0].series
    _frame(axes, curves, "seconds, whole process")
    axes.axhline(series.timeout, color=GREY, linewidth=0.8, linestyle="--")
    key: dict[str, Line2D] = {}
    for curve in curves:
        seconds = {size: point.seconds for size, point in curve.solved.items()}
        name = display_name(curve.solver)
        _line(axes, curve, seconds, _labelled(name, curve.growth) if series.grows else name)
        if series.grows and curve.growth.verdict != "unclear" and (fit := curve.growth.fit):
            space = np.geomspace if axes.get_xscale() == "log" else np.linspace
            x = space(min(seconds), max(seconds), 60)
            axes.plot(x, fit(x), color=_colour(curve), linewidth=4, alpha=0.18, zorder=1)
        for size, point in curve.solved.items():
            times = [row.seconds or 0 for row in point.finished]
            axes.vlines(size, min(times), max(times), color=_colour(curve), linewidth=1)
    for lane, curve in enumerate(curves):
        key |= _marks(axes, curve, series.timeout * 1.3 ** (lane + 0.7))
    quickest = min((point.seconds for curve in curves for point in curve.solved.values()), default=1)
    axes.set_ylim(min(quickest, series.timeout / 10) / 1.6, series.timeout * 1.3 ** (len(curves) + 0.7))
    _legend(axes, key)


def _marks(axes: Axes, curve: Curve, height: float) -> dict[str, Line2D]:
    """Failures go above the time limit, in a lane for each solver. Returns the legend's entries for them."""
    key = {}
    for point in curve.points:
        for status in sorted({row.status for row in point.rows} & _MARKS.keys()):
            marker, meaning = _MARKS[status]
            axes.plot(point.size, height, marker, color=_colour(curve), markersize=6.5, clip_on=False)
            key[meaning] = Line2D([], [], marker=marker, color=GREY, linestyle="")
        if point.status == "timeout" and curve.series.grows and curve.last and curve.last.size < point.size:
            ends = (curve.last.size, point.size), (curve.last.seconds, height)
            axes.plot(*ends, color=_colour(curve), linewidth=1, linestyle=":")
        if point.disputed and point.status == "ok":
            ring = {"marker": "o", "markersize": 11, "fillstyle": "none", "color": "#cc0000", "linestyle": ""}
            axes.plot(point.size, point.seconds, **ring)  # type: ignore[arg-type]
            key["answers disagree"] = Line2D([], [], **ring)  # type: ignore[arg-type]
    return key


def _sizes(axes: Axes, curves: Sequence[Curve]) -> None:
    """The ground program and the circuits, or if no solver reported any, the memory."""
    rules = attrgetter("ground_rules")
    fullest = max(curves, key=lambda curve: len(curve.measured(rules)))
    if not fullest.measured(rules):
        _frame(axes, curves, "peak memory, MB")
        for curve in curves:
            megabytes = curve.measured(lambda row: (row.peak_memory or 0) / 2**20)
            _line(axes, curve, megabytes, display_name(curve.solver))
    else:
        _frame(axes, curves, "size")
        _size_line(axes, fullest, rules, "ground rules", "black")
        for curve in curves:
            _size_line(axes, curve, attrgetter("circuit_size"), f"{display_name(curve.solver)}, circuit")
    if not any(len(np.asarray(line.get_xdata())) for line in axes.lines):
        axes.set_ylim(1, 10)  # a logarithmic axis cannot scale itself to nothing
    _legend(axes, {})


def _size_line(
    axes: Axes, curve: Curve, measure: Callable[[Row], float | None], name: str, colour: str | None = None
) -> None:
    if values := curve.measured(measure):
        label = _labelled(name, growth(list(values), list(values.values()))) if curve.series.grows else name
        _line(axes, curve, values, label, colour)


def _labelled(name: str, found: Growth) -> str:
    return name if found.verdict == "too few sizes" else f"{name}: {found}"


def _line(axes: Axes, curve: Curve, values: dict[int, float], label: str, colour: str | None = None) -> None:
    marker = "o" if is_backend(curve.solver) else _COMPILER_MARKERS.get(curve.solver.partition(":")[2], "s")
    style = "-" if curve.series.grows else ""
    shape = {"marker": marker, "markersize": 4.5, "linestyle": style, "linewidth": 1.4, "label": label}
    axes.plot(list(values), list(values.values()), color=colour or _colour(curve), **shape)  # type: ignore[arg-type]


def _frame(axes: Axes, curves: Sequence[Curve], measure: str) -> None:
    series = curves[0].series
    axes.set(yscale="log", ylabel=measure)
    axes.yaxis.set_major_formatter(FuncFormatter(_tick))
    axes.yaxis.set_minor_formatter(FuncFormatter(lambda value, _: _minor_tick(axes, value)))
    if not series.grows:
        labels = [series.label(size)[-24:] for size in series.sizes]
        axes.set_xticks(series.sizes, labels, rotation=35, horizontalalignment="right")
        axes.set_xlim(0.5, len(labels) + 0.5)
        return
    tried = [point.size for curve in curves for point in curve.points if point.status != "skipped"]
    low, high = series.sizes[0], max(tried, default=series.sizes[-1])
    axes.set_xlabel(f"n = {series.unit}")
    if high >= WIDE * low:
        axes.set(xscale="log", xlim=(low / (high / low) ** 0.05, high * (high / low) ** 0.05))
        axes.xaxis.set_major_locator(LogLocator(numticks=6))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xlim(low - (margin := 0.05 * (high - low) or 1), high + margin)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(_tick))


def _tick(value: float, _: object = None) -> str:
    for suffix, unit in ("B", 1e9), ("M", 1e6), ("k", 1e3):
        if value >= unit:
            return f"{value / unit:g}{suffix}"
    return f"{value:g}"


def _minor_tick(axes: Axes, value: float) -> str:
    """A short axis may hold hardly a power of ten."""
    low, high = axes.get_ylim()
    return _tick(value) if high < 3 * low or (high < 300 * low and f"{value:.0e}"[0] in "25") else ""


def _legend(axes: Axes, marks: dict[str, Line2D]) -> None:
    """Below the axes, where it can hide no curve."""
    handles, labels = axes.get_legend_handles_labels()
    drop = -(axes.get_tightbbox() or axes.bbox).y0 + axes.bbox.y0
    below = axes.transAxes + ScaledTranslation(0, -drop / axes.figure.dpi, axes.figure.dpi_scale_trans)
    entries = [*handles, *marks.values()], [*labels, *marks]
    axes.legend(*entries, loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=below)


def _colour(curve: Curve) -> str:
    return _COLOURS.get(curve.solver.partition(":")[0], GREY)


def _render(figure: Figure, kind: str) -> bytes:
    output = BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    figure.savefig(output, format=kind, dpi=130, metadata=undated)
    return output.getvalue()
