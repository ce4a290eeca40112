"""The axes of a plot: their scales, ticks and legend."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation

from plp.experiments.curves import Curve

WIDE = 30  # sizes that span this factor get a logarithmic axis


def frame(axes: Axes, curves: Sequence[Curve], measure: str) -> None:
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


def legend(axes: Axes) -> None:
    """Below the axes, where it can hide no curve."""
    drop = -(axes.get_tightbbox() or axes.bbox).y0 + axes.bbox.y0
    below = axes.transAxes + ScaledTranslation(0, -drop / axes.figure.dpi, axes.figure.dpi_scale_trans)
    axes.legend(loc="upper left", bbox_to_anchor=(0, 0), bbox_transform=below)


def strip(axes: Axes, lanes: int, height: float, label: str) -> Axes:
    """A band above the plot, with its sizes and no scale of its own. The lanes are at 0, 1, and so on."""
    band = axes.inset_axes((0, 1.03, 1, height * lanes), sharex=axes, facecolor="#f1f1f1")
    band.set_ylim(-0.6, lanes - 0.4)
    band.set_yticks([(lanes - 1) / 2], [label], fontsize=7)
    band.tick_params(which="both", length=0, labelbottom=False)
    band.spines[:].set_visible(False)
    band.grid(False)
    return band
