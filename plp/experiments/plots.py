"""Curves as pictures. A run that gave no answer has no time, so its mark stands in a strip of its own."""

from collections.abc import Callable, Sequence
from io import BytesIO
from math import ceil
from operator import attrgetter
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from plp.experiments import axes as frames
from plp.experiments.curves import COMPILED_SIZES, Curve, compiled_size
from plp.experiments.growth import Growth, growth
from plp.experiments.rows import Row
from plp.experiments.solvers import PROBLOG, PYAGRUM, display_name, peer_of

GREY = "#6b6b6b"
LANE = 0.045  # of a plot's height, for each solver that has a run with no answer

# Okabe and Ito's colours, and some of Tol's, which colour-blind readers can tell apart. A solver keeps its
# own colour and marker in every plot, and the markers serve in grey print.
_COLOURS = {"auto": "#0072b2", "sdd": "#56b4e9", "clingo": "#e69f00", "lifted": "#cc79a7", "jtree": "#332288"}
_COLOURS |= {"sweep": "#999933", "independence": "#882255", PROBLOG: "#d55e00", PYAGRUM: "#009e73"}
_COLOURS |= {"ganak": "#aa4499", "toulbar2": "#117733"}
_MARKERS = {"auto": "o", "sdd": "d", "clingo": "<", "lifted": "*", "jtree": "H", "sweep": "8"}
_MARKERS |= {"problog:sdd": "D", "problog:sddx": "p", "problog:fsdd": "h", "ganak": "4", "toulbar2": "1"}
_MARKS = {
    "timeout": ("x", "out of time"),
    "memory": ("X", "out of memory"),
    "limit": (">", "gave up at a limit"),
    "refused": ("v", "refused"),
    "error": ("P", "failed"),
}
_RING: dict[str, Any] = {"marker": "o", "ms": 11, "fillstyle": "none", "color": "#cc0000", "linestyle": ""}
_WORK: dict[str, Any] = {"linestyle": "--", "linewidth": 1, "markerfacecolor": "white", "markersize": 3.5}
_STYLE: dict[Any, Any] = {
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
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "plp",  # so that equal results give equal files
}

Key = dict[str, Line2D]  # what the marks mean


class Look(NamedTuple):
    format: str = "svg"
    titles: bool = True
    verdicts: bool = True  # the fitted growth, as words and as a band
    kinds: tuple[str, ...] = ("overview", "series")  # which plots to draw


def series_plot(curves: Sequence[Curve], look: Look) -> bytes:
    """The time, and beside it the sizes that explain it."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(9, 4.2 + 0.16 * len(curves)), layout="constrained")
        if look.titles:
            figure.suptitle(curves[0].series.title, fontweight="bold", fontsize=11)
        times, sizes = figure.subplots(1, 2)
        _explain(figure, _times(times, curves, look), columns=3)
        _sizes(sizes, curves, look)
        return _render(figure, look)


def overview_plot(title: str, panels: Sequence[Sequence[Curve]], look: Look) -> bytes:
    """The time of every series. Each panel keeps its name, since nothing else tells them apart."""
    columns = min(len(panels), 2 if len(panels) == 4 else 3 if len(panels) <= 12 else 4)
    rows, legend = ceil(len(panels) / columns), 0.16 * max(map(len, panels))
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(max(3.8 * columns, 6), 0.8 + (3.1 + legend) * rows), layout="constrained")
        if look.titles:
            figure.suptitle(title, fontweight="bold", fontsize=12)
        key: Key = {}
        for position, curves in enumerate(panels, 1):
            key |= _times(figure.add_subplot(rows, columns, position), curves, look, curves[0].series.name)
        _explain(figure, key, columns=columns + 1)
        return _render(figure, look)


def _times(axes: Axes, curves: Sequence[Curve], look: Look, title: str = "") -> Key:
    series = curves[0].series
    frames.frame(axes, curves, "seconds")
    key = {
        "whole process": Line2D([], [], color=GREY, marker="o", markersize=4.5),
        "less start-up": Line2D([], [], color=GREY, marker="o", **_WORK),
        "time limit": axes.axhline(series.timeout, color=GREY, linewidth=0.8, linestyle=":"),
    }
    for curve in curves:
        key |= _time_lines(axes, curve, look)
    quickest = min((seconds for curve in curves for seconds in curve.work.values()), default=1)
    axes.set_ylim(min(quickest, series.timeout / 10) / 1.6, series.timeout * 1.3)
    frames.legend(axes)
    failing = [c for c in curves if any(row.status in _MARKS for point in c.points for row in point.rows)]
    top = frames.strip(axes, len(failing), LANE, "no answer") if failing else axes
    for lane, curve in enumerate(failing):
        key |= _failures(top, curve, lane)
    top.set_title(title, fontweight="bold")
    return key


def _time_lines(axes: Axes, curve: Curve, look: Look) -> Key:
    key, seconds, colour = {}, {size: point.seconds for size, point in curve.solved.items()}, _colour(curve)
    is_judged = look.verdicts and curve.series.grows
    name = display_name(curve.solver)
    _line(axes, curve, seconds, label=_labelled(name, curve.growth) if is_judged else name)
    _line(axes, curve, curve.work, **_WORK)
    if is_judged and curve.growth.verdict != "unclear" and (fit := curve.growth.fit):
        x = (np.geomspace if axes.get_xscale() == "log" else np.linspace)(min(seconds), max(seconds), 60)
        band: dict[str, Any] = {"linewidth": 4, "alpha": 0.18, "zorder": 1}
        axes.plot(x, fit(x), color=colour, **band)
        key["fitted growth"] = Line2D([], [], color=GREY, **band)
    for size, point in curve.solved.items():
        if len(times := [row.seconds or 0 for row in point.finished]) > 1:
            axes.plot([size] * 2, [min(times), max(times)], color=colour, linewidth=0.9, marker="_", ms=5)
            bar = Line2D([], [], color=GREY, marker="|", markersize=9, linestyle="")
            key["least to greatest run; the point is the median"] = bar
        if point.disputed:
            axes.plot(size, point.seconds, **_RING)
            key["answers disagree"] = Line2D([], [], **_RING)
    return key


def _failures(strip: Axes, curve: Curve, lane: int) -> Key:
    key = {}
    for point in curve.points:
        for status in sorted({row.status for row in point.rows} & _MARKS.keys()):
            marker, meaning = _MARKS[status]
            strip.plot(point.size, lane, marker, color=_colour(curve), markersize=5.5, clip_on=False)
            key[meaning] = Line2D([], [], marker=marker, color=GREY, linestyle="")
    return key


def _sizes(axes: Axes, curves: Sequence[Curve], look: Look) -> None:
    """The ground program and what it was compiled to, or if no solver reported any, the memory."""

    def line(curve: Curve, measure: Callable[[Row], float | None], name: str, **style: Any) -> None:
        if values := curve.measured(measure):
            if look.verdicts and curve.series.grows:
                name = _labelled(name, growth(list(values), list(values.values())))
            _line(axes, curve, values, label=name, **style)

    rules = attrgetter("ground_rules")
    fullest = max(curves, key=lambda curve: len(curve.measured(rules)))
    if not fullest.measured(rules):
        frames.frame(axes, curves, "peak memory, MB")
        for curve in curves:
            megabytes = curve.measured(lambda row: (row.peak_memory or 0) / 2**20)
            _line(axes, curve, megabytes, label=display_name(curve.solver))
    else:
        frames.frame(axes, curves, "count")
        line(fullest, rules, "ground rules", color="black", marker=".")
        for curve in curves:
            for backend, (_, unit) in COMPILED_SIZES.items():
                style = {"color": _COLOURS[backend], "marker": _MARKERS.get(backend, "^")}
                if curve.solver == "auto" and len(curves) > 1:
                    style["markerfacecolor"] = _colour(curve)
                line(curve, compiled_size(backend), f"{display_name(curve.solver)}, {unit}", **style)
    if not any(len(np.asarray(drawn.get_xdata())) for drawn in axes.lines):
        axes.set_ylim(1, 10)  # a logarithmic axis cannot scale itself to nothing
    frames.legend(axes)


def _labelled(name: str, found: Growth) -> str:
    return name if found.verdict == "too few sizes" else f"{name}: {found}"


def _line(axes: Axes, curve: Curve, values: dict[int, float], **style: Any) -> None:
    marker = _MARKERS.get(curve.solver, "s" if peer_of(curve.solver) else "^")
    style = {"color": _colour(curve), "marker": marker, "markersize": 4.5, "linewidth": 1.4, **style}
    if not curve.series.grows:
        style["linestyle"] = ""
    axes.plot(list(values), list(values.values()), **style)


def _explain(figure: Figure, key: Key, columns: int) -> None:
    figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=columns)


def _colour(curve: Curve) -> str:
    return _COLOURS.get(curve.solver.partition(":")[0], GREY)


def _render(figure: Figure, look: Look) -> bytes:
    output = BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(look.format)
    figure.savefig(output, format=look.format, dpi=150, metadata=undated)
    return output.getvalue()
