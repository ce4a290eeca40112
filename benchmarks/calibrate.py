"""Measure each method against the work that it announces, and write the planner's table of costs.

    python benchmarks/calibrate.py

Run it while the machine is otherwise idle, and commit `backends/costs.toml`.
"""

import subprocess
import sys
from functools import partial
from statistics import geometric_mean, median
from time import process_time

import plp
from backends import registry
from backends.model import Request, evaluated
from backends.race import Meter
from compile.collector import no_collection
from compile.monitor import Monitor
from plp.experiments.families import FAMILIES
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions

# Programs that each method finishes in a fraction of a second or a few.
SUITED = {
    "sdd": ("fault-tree:22", "logic-grid:40", "logic-grid:50", "grid:8"),
    "independence": ("addition:3", "triples:3000", "orders:5000", "spelling:100"),
    "jtree": ("hmm:10000", "diagnosis:10000", "grid:17", "reliability:8", "smokers-wide:20"),
    "sweep": ("robot:500", "dice:100", "hmm:2000"),
    "clingo": ("alarm:8", "grid:3"),
}
STARTING = """
import time, plp
program = plp.parse("0.5::a. 0.5::b. c :- a ; b. query(c).")
import plp.tasks.marginals
start = time.process_time()
plp.query(program, backend="{name}")
print(time.process_time() - start)
"""


def start(name: str) -> float:
    """In a fresh process, which has yet to import the method."""
    command = [sys.executable, "-c", STARTING.format(name=name)]
    return median(float(subprocess.check_output(command)) for _ in range(5))


def pace(name: str, instance: str) -> float:
    family, size = instance.split(":")
    program = ground(plp.parse(FAMILIES[family].text(int(size), 0)), GroundingOptions(merge=True))
    method = registry.module(name)
    solve = getattr(method, "solve", partial(evaluated, method.build))
    for _ in range(2):  # The first run also imports what the method needs.
        meter, before = Meter(Monitor()), process_time()
        with no_collection():
            solve(Request(program, has_rivals=True), meter)
        seconds = process_time() - before
    print(f"{name} on {instance}: {seconds:.2f} s, of which it announced {meter.seconds:.2f}")
    return seconds / meter.seconds


def main() -> None:
    lines = ["# Written by benchmarks/calibrate.py. `registry.Cost` says what the numbers mean."]
    for name in registry.EXACT:
        measured = geometric_mean([pace(name, instance) for instance in SUITED[name]])
        lines.append(f"{name} = {{ start = {start(name):.3f}, pace = {measured:.2f} }}")
    registry.COSTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
