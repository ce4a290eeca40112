"""The backends. To add one, write its module and give it a line here.

A backend's module has some of these functions, each of which takes a `Request` and a `Monitor`, announces
its work through `Monitor.spend`, and raises `Unsuitable` to decline:

- `build` gives a `Model`.
- `solve` gives a `Result` for each query. Without it, the model is built and evaluated once.
- `maximise` gives the `Optimum` of the request's maximised variables.
- `relax` gives `Relaxed` bounds on that, for a search of the queries' values.
"""

import tomllib
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

BACKENDS = {
    "sdd": "backends.sdd.backend",
    "independence": "backends.independence.backend",
    "jtree": "backends.jtree.backend",
    "sweep": "backends.sweep.backend",
    "clingo": "backends.enumeration.backend",
    "sample": "backends.sample",
}
EXACT = tuple(name for name in BACKENDS if name != "sample")  # the planner picks among these
# The general method starts first, so that a small program's method does not turn on a few milliseconds.
# It also gets the share of two, since it is a race of several vtrees itself.
GENERAL, HEAD_START, SHARES = "sdd", 0.04, 2
COSTS = Path(__file__).with_name("costs.toml")


class Cost(NamedTuple):
    start: float = 0.03  # the seconds that it takes on the smallest program
    pace: float = 1.0  # the seconds that it takes for each that it announces


_costs = tomllib.loads(COSTS.read_text(encoding="utf-8"))


def cost(name: str) -> Cost:
    start, pace = Cost(**_costs.get(name, {}))
    return Cost(max(0.0, start - HEAD_START), pace / SHARES) if name == GENERAL else Cost(start, pace)


def module(name: str) -> ModuleType:
    return import_module(BACKENDS[name])
