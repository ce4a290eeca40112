"""The interval plot: for each value, a solid bar up to its belief and a pale one on to its plausibility."""

import textwrap
from collections.abc import Mapping
from io import BytesIO

from matplotlib.figure import Figure

from bn.errors import BeliefLimitError
from bn.sets.masses import Mass
from bn.sets.subset import Configuration

MAX_VALUES = 300

Intervals = Mapping[Configuration, tuple[Mass, Mass]]


def interval_plot(variables: Mapping[str, Intervals], title: str) -> Figure:
    if (count := sum(map(len, variables.values()))) > MAX_VALUES:
        raise BeliefLimitError(
            f"the plot has {count:,} values, and the limit is {MAX_VALUES}; name fewer targets"
        )
    labels: list[str] = []
    heights, beliefs, doubts = [], [], []
    for gaps, (name, intervals) in enumerate(variables.items()):
        for value, (belief, plausibility) in intervals.items():
            heights.append(len(labels) + 0.6 * gaps)
            labels.append(f"{_shorten(name)} = {_shorten(str(value))}")
            beliefs.append(float(belief))
            doubts.append(float(plausibility - belief))
    width = 6 + 0.09 * max(map(len, labels))
    figure = Figure(figsize=(width, 1.5 + 0.25 * (heights[-1] + 1)), layout="constrained")
    axes = figure.subplots()
    axes.barh(heights, beliefs, 0.7, color="#1f5f99", label="belief")
    axes.barh(heights, doubts, 0.7, left=beliefs, color="#a9cbe8", label="belief to plausibility")
    axes.set_yticks(heights, labels, parse_math=False)
    axes.set_title(textwrap.fill(title, 64, max_lines=2), parse_math=False, fontsize="medium")
    axes.set(xlim=(0, 1), ylim=(heights[-1] + 0.7, -0.7), axisbelow=True)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#dddddd")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def render_plot(figure: Figure, kind: str) -> bytes:
    output = BytesIO()
    figure.savefig(output, format=kind, dpi=150)
    return output.getvalue()


def _shorten(name: str) -> str:
    """Keep both ends, since long names often differ only in their last argument."""
    return name if len(name) <= 40 else f"{name[:20]}…{name[-19:]}"
