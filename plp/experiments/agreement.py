"""Whether solvers gave the same answers, and which is in the minority if they did not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import isclose
from typing import Any

from plp.experiments.outcome import Answers
from plp.experiments.rows import Row
from plp.experiments.solvers import PYAGRUM, peer_of

RELATIVE = 1e-6
SINGLE_PRECISION = 1e-5  # pyAgrum reads a BIF file's numbers into 32 bits, and leaves its rows unscaled
INTERVALS = 1.5  # a sample may be off by so many widths of its 95% interval: about six standard errors


def difference(solver: str, answers: Answers, other: str, others: Answers, is_bif: bool) -> str | None:
    """The first query on which two solvers differ, in words. A query that is not listed has probability 0."""
    noises = [peer.noise for peer in map(peer_of, (solver, other)) if peer]
    slack = SINGLE_PRECISION if is_bif and PYAGRUM in (solver, other) else max(noises, default=0)
    for query in {**answers, **others}:
        ours, theirs = answers.get(query, {}), others.get(query, {})
        sampled = INTERVALS * (_width(ours) + _width(theirs))
        # A sample's interval is for its probability alone.
        for name in ("probability",) if sampled else ("probability", "undefined", "lower", "upper"):
            a, b = ours.get(name, 0), theirs.get(name, 0)
            if not isclose(a, b, rel_tol=RELATIVE, abs_tol=slack + sampled):
                what = "" if name == "probability" else f"{name} "
                return f"{what}{a:.8g}, where {other} has {b:.8g}, for {query}"
    return None


def _width(answer: Mapping[str, Any]) -> float:
    low, high = answer.get("interval", (0, 0))
    return float(high - low)


def opponents(rows: Iterable[Row]) -> dict[str, set[str]]:
    """For each solver that answered in these rows of one input, the solvers that it disagrees with."""
    found: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.status == "ok":
            found[row.solver].update(row.disagrees_with.split())
            for other in row.disagrees_with.split():
                found[other].add(row.solver)
    return dict(found)


def outvoted(rows: Iterable[Row]) -> set[str]:
    """The solvers that have more against them than with them, in these rows of one input."""
    against = opponents(rows)
    return {solver for solver, others in against.items() if 2 * len(others - {solver}) > len(against)}


def by_input(rows: Iterable[Row]) -> dict[tuple[str, int, int], list[Row]]:
    groups: dict[tuple[str, int, int], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.series, row.size, row.seed].append(row)
    return groups
