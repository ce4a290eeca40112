"""Time small models, each in several spellings, and check them against answers that are worked out apart.

    python benchmarks/spellings.py [MODEL[:SIZE] ...]

Speed must not depend on the spelling, so one that takes ten times as long as another is marked as a fault.
Each runs in a process of its own, and the times are CPU seconds, without reading. It needs a POSIX system.
"""

import resource
import sys
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from math import inf, isclose
from multiprocessing import get_context
from time import process_time
from typing import NamedTuple

import click
from spelt_models import MODELS

import plp
from backends.protocol import Settings
from compile.errors import PlpError
from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.tasks.solving import solve_ground

START = 0.25  # seconds that any run of the command takes, so that two quick spellings are not told apart
FAULT = 10
MEMORY = 4 << 30


class Run(NamedTuple):
    grounding: float = inf
    rules: int = 0
    inference: float = inf
    failure: str = ""


def measure(text: str, answers: Mapping[object, float], seconds: int, infers: bool) -> Run:
    """This runs in a child, which the system ends at its limit."""
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    program, start, run = plp.parse(text), process_time(), Run()
    try:
        grounded = ground(program, GroundingOptions(merge=True))
        run = Run(process_time() - start, len(grounded.rules))
        if not infers:
            return run._replace(failure="slow inference")
        _, results = solve_ground(grounded, Settings(), "auto", Monitor())
    except (PlpError, MemoryError) as error:
        return run._replace(failure=getattr(error, "message", "out of memory").partition("\n")[0][:60])
    found = {q.name: float(r.probability) for q, r in zip(grounded.queries, results, strict=True)}
    expected = {f"answer({value})": p for value, p in answers.items()}
    is_right = all(isclose(found.get(q, 0), expected.get(q, 0), rel_tol=1e-6) for q in found | expected)
    return run._replace(inference=process_time() - start - run.grounding, failure="" if is_right else "WRONG")


def in_a_child(text: str, answers: Mapping[object, float], seconds: int) -> Run:
    """If the child is ended, another only grounds the program, to tell which stage is to blame."""
    for infers in True, False:
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            try:
                return pool.submit(measure, text, answers, seconds, infers).result()
            except BrokenProcessPool:
                continue
    return Run(failure="slow grounding")


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--seconds", default=10, show_default=True, help="The CPU time that each run may take.")
def main(names: tuple[str, ...], seconds: int) -> None:
    import scipy.sparse.csgraph  # noqa: F401, so that no spelling is charged for it

    faults = 0
    click.echo(f"{'model':<20}{'spelling':<18}{'grounding':>10}{'rules':>11}{'inference':>10}")
    for name, _, size in (name.partition(":") for name in names or MODELS):
        function, usual = MODELS[name]
        shared, answers, spellings = function(int(size or usual))
        texts = {key: f"{shared}\n{rules}\nquery(answer(_))." for key, rules in spellings.items()}
        runs = {key: in_a_child(text, answers, seconds) for key, text in texts.items()}
        best = START + min(run.grounding + run.inference for run in runs.values())
        for key, (grounding, rules, inference, failure) in runs.items():
            ratio = (START + grounding + inference) / best
            fault = failure or (f"{ratio:.0f} times the quickest" if ratio >= FAULT else "")
            faults += bool(fault)
            label = f"{name}:{size or usual}"
            click.echo(
                f"{label:<20}{key:<18}{grounding:>10.2f}{rules:>11,}{inference:>10.2f}  {fault}".rstrip()
            )
    click.echo(f"{faults} spellings are at fault")
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
