"""Time the forward and the backward pass of `plp.torch.Layer` and of KLay, on one thread of the CPU.

    pip install klaycircuits
    python benchmarks/layers.py [--compile] [TASK ...]

KLay takes circuits and not programs, so it is given an SDD of each query, which PySDD has minimised. It runs
in single precision, in its real and its log semiring, and the quicker counts. With --compile it also runs
under `torch.compile`, which takes minutes to start. All must give the same loss and gradient. The times are
milliseconds of CPU time.
"""

import sys
import time
import timeit
from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from operator import and_, or_
from random import Random
from typing import Any, NamedTuple

import klay
import torch
from pysdd.sdd import SddManager

import plp
import plp.torch

BATCHES = 128, 4096
Circuit = Callable[[torch.Tensor], torch.Tensor]


class Task(NamedTuple):
    text: str
    inputs: list[str]  # the variables of the SDDs, in turn
    queries: dict[str, Any]  # the SDD of each
    classes: int = 0  # of each softmax, or 0 if the inputs are independent


def sums(length: int) -> Task:
    """Every sum of two numbers with so many digits each."""
    places = [10**power for power in range(length)] * 2
    manager = SddManager(10 * len(places))
    totals = {0: manager.true()}
    for image, place in enumerate(places):
        earlier, totals = totals, {}
        for value in range(10):
            signs = [1 if other == value else -1 for other in range(10)]
            shows = reduce(and_, (manager.literal((10 * image + n) * s) for n, s in enumerate(signs, 1)))
            for total, formula in earlier.items():
                key = total + place * value
                totals[key] = totals.get(key, manager.false()) | (formula & shows)
    manager.minimize()
    digits = "; ".join(f"0.1::digit(I,{value})" for value in range(10))
    goals = ", ".join(f"digit({image},D{image})" for image in range(len(places)))
    total = "+".join(f"{place}*D{image}" for image, place in enumerate(places))
    inputs = [f"digit({image},{value})" for image in range(len(places)) for value in range(10)]
    queries = {f"sum({total})": formula for total, formula in totals.items()}
    return Task(f"{digits}. sum(S) :- {goals}, S is {total}. query(sum(_)).", inputs, queries, 10)


def clauses(variables: int) -> Task:
    """A random 3-CNF with twice as many clauses as variables."""
    random, manager = Random(0), SddManager(variables, auto_gc_and_minimize=True)
    numbers = range(1, variables + 1)
    cnf = [[n * random.choice([1, -1]) for n in random.sample(numbers, 3)] for _ in range(2 * variables)]
    formula = reduce(and_, (reduce(or_, map(manager.literal, clause)) for clause in cnf))
    bodies = [", ".join(f"x({-n})" if n < 0 else f"\\+x({n})" for n in clause) for clause in cnf]
    text = [*(f"0.5::x({n})." for n in numbers), *(f"broken :- {body}." for body in bodies)]
    return Task(
        " ".join(text) + " ok :- \\+broken. query(ok).", [f"x({n})" for n in numbers], {"ok": formula}
    )


def paths(side: int) -> Task:
    """That some path down and to the right crosses a square grid whose edges may be missing."""
    edges = [(n, n + 1) for n in range(side**2) if (n + 1) % side] + [
        (n, n + side) for n in range(side**2 - side)
    ]
    edges.sort()
    manager = SddManager(len(edges), auto_gc_and_minimize=True)
    reached = {0: manager.true()}
    for number, (start, end) in enumerate(edges, 1):
        reached[end] = reached.get(end, manager.false()) | (reached[start] & manager.literal(number))
    inputs, goal = [f"edge({start},{end})" for start, end in edges], f"reach({side**2 - 1})"
    rules = f"reach(0). reach(Y) :- reach(X), edge(X,Y). query({goal})."
    return Task("".join(f"0.5::{edge}. " for edge in inputs) + rules, inputs, {goal: reached[side**2 - 1]})


TASKS = {
    "sums-1": partial(sums, 1),
    "sums-2": partial(sums, 2),
    "cnf-20": partial(clauses, 20),
    "cnf-30": partial(clauses, 30),
    "paths-6": partial(paths, 6),
}


def with_klay(task: Task, queries: tuple[str, ...], semiring: str, compiled: bool) -> Circuit:
    circuit = klay.Circuit()
    for query in queries:
        circuit.add_sdd(task.queries[query])
    module = circuit.to_torch_module(semiring, compile=compiled)

    def run(chances: torch.Tensor) -> torch.Tensor:
        denials = torch.ones_like(chances) if task.classes else 1 - chances
        return module(chances, denials) if semiring == "real" else module(chances.log(), denials.log()).exp()

    return run


def timed(circuit: Circuit, chances: torch.Tensor) -> tuple[float, tuple[torch.Tensor, ...]]:
    """The least of three times, and the loss and its gradient."""

    def step() -> tuple[torch.Tensor, ...]:
        loss = circuit(chances).square().sum()
        return loss, *torch.autograd.grad(loss, chances)

    found, timer = step(), timeit.Timer(step, timer=time.process_time)
    number = timer.autorange()[0]
    return 1e3 * min(timer.repeat(3, number)) / number, found


def main(names: list[str], compiles: bool) -> None:
    torch.set_num_threads(1)
    sys.stdout.reconfigure(line_buffering=True)
    torch.manual_seed(0)
    for name in names or TASKS:
        task = TASKS[name]()
        layer = plp.torch.Layer(plp.compile(plp.parse(task.text)), task.inputs)
        for batch in BATCHES:
            scores = torch.randn(batch, len(task.inputs))
            chances = scores.view(batch, -1, task.classes).softmax(-1) if task.classes else scores.sigmoid()
            chances = chances.flatten(1).requires_grad_()
            own, expected = timed(layer, chances)
            theirs = {}
            for mode in product(["real", "log"], [False, True][: 1 + compiles]):
                torch.compiler.reset()
                theirs[mode], found = timed(with_klay(task, layer.queries, *mode), chances)
                torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-5)
            best = min(theirs.values())
            every = ", ".join(f"{ring}{' compiled' * is_on} {ms:.3g}" for (ring, is_on), ms in theirs.items())
            print(f"{name:8}{batch:5}  plp {own:7.3g}  KLay {best:7.3g}  {best / own:4.1f} times  ({every})")


if __name__ == "__main__":
    main([name for name in sys.argv[1:] if name != "--compile"], "--compile" in sys.argv)
