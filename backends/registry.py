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
COSTS = Path(__file__).with_name("costs.toml")


class Cost(NamedTuple):
    start: float = 0.03  # the seconds that it takes on the smallest program
    pace: float = 1.0  # the seconds that it takes for each that it announces


_costs = tomllib.loads(COSTS.read_text(encoding="utf-8"))


def cost(name: str) -> Cost:
    return Cost(**_costs.get(name, {}))


def module(name: str) -> ModuleType:
    return import_module(BACKENDS[name])
