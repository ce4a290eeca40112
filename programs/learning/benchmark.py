"""Time one training step on the sums of digits, in plp and in whichever of DeepProbLog and KLay is installed.

    pip install deepproblog klaycircuits
    python programs/learning/benchmark.py [DIGITS IN EACH NUMBER] [BATCH SIZE]

A step is the network's forward pass, the loss, and the backward pass, on one thread. Each system compiles
before it is timed, and all must give the same loss and the same gradient.
"""

import sys
import time
import timeit
from collections.abc import Callable
from importlib.util import find_spec

import torch

import plp
import plp.torch

Step = Callable[[], float]  # leaves the gradient in the network, and gives the loss


class Task:
    def __init__(self, length: int, batch: int) -> None:
        torch.manual_seed(0)
        self.places = [10**power for power in range(length)] * 2
        self.images = torch.rand(batch, len(self.places), 64)
        self.sums = torch.randint(10, (batch, len(self.places))) @ torch.tensor(self.places)
        self.network = torch.nn.Sequential(torch.nn.Linear(64, 10), torch.nn.Softmax(-1))

    def rule(self, head: str, image: str) -> str:
        goals = (f"digit({image.format(i)},D{i})" for i in range(len(self.places)))
        total = "+".join(f"{place}*D{i}" for i, place in enumerate(self.places))
        return f"{head} :- {', '.join(goals)}, S is {total}."

    def step(self, sums: Callable[[torch.Tensor], torch.Tensor], columns: torch.Tensor) -> Step:
        def run() -> float:
            loss = -sums(self.network(self.images).flatten(1)).gather(1, columns[:, None]).log().mean()
            loss.backward()
            return loss.item()

        return run


def with_plp(task: Task) -> Step:
    digits = "; ".join(f"0.1::digit(I,{value})" for value in range(10))
    compiled = plp.compile(plp.parse(f"{digits}. {task.rule('sum(S)', '{}')}"), "sum(_)")
    layer = plp.torch.Layer(compiled, [f"digit({i},{v})" for i in range(len(task.places)) for v in range(10)])
    return task.step(layer, torch.tensor([layer.queries.index(f"sum({s})") for s in task.sums.tolist()]))


def with_klay(task: Task) -> Step:
    """KLay takes circuits, not programs, so it is given an SDD for each sum."""
    import klay
    from pysdd.sdd import SddManager

    manager = SddManager(10 * len(task.places))
    sums = {0: manager.true()}
    for image, place in enumerate(task.places):
        earlier, sums = sums, {}
        for value in range(10):
            shows = manager.true()
            for other in range(10):
                shows &= manager.literal((10 * image + other + 1) * (1 if other == value else -1))
            for total, formula in earlier.items():
                key = total + place * value
                sums[key] = sums.get(key, manager.false()) | (formula & shows)
    circuit = klay.Circuit()
    for total in sorted(sums):
        circuit.add_sdd(sums[total])
    module = circuit.to_torch_module("real", compile=False)
    return task.step(lambda chances: module(chances, torch.ones_like(chances)), task.sums)


def with_deepproblog(task: Task) -> Step:
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from deepproblog.train import TrainObject
    from problog.logic import Constant, Term

    slots = [Term(f"slot{i}") for i in range(len(task.places))]
    head = f"sum({','.join(f'I{i}' for i in range(len(slots)))},S)"
    text = f"nn(reader,[I],D,{list(range(10))})::digit(I,D). {task.rule(head, 'I{}')}"
    model = Model(text, [Network(task.network, "reader", batching=True)], load=False)
    model.set_engine(ExactEngine(model), cache=True)
    model.add_tensor_source("images", {(Constant(n),): x for n, x in enumerate(task.images.flatten(0, 1))})
    batch = [
        Query(
            Term("sum", *slots, Constant(total)),
            {s: Term("tensor", Term("images", Constant(row * len(slots) + i))) for i, s in enumerate(slots)},
        )
        for row, total in enumerate(task.sums.tolist())
    ]
    trainer = TrainObject(model)
    return lambda: float(trainer.get_loss(batch, model.solver.semiring.cross_entropy))


def main(length: int = 1, batch: int = 100) -> None:
    torch.set_num_threads(1)
    task, first = Task(length, batch), None
    for name, prepare in ("plp", with_plp), ("klay", with_klay), ("deepproblog", with_deepproblog):
        if find_spec(name):
            step = prepare(task)
            task.network.zero_grad()
            found = torch.tensor(step()), task.network[0].weight.grad.clone()
            timer = timeit.Timer(step, timer=time.process_time)
            number = timer.autorange()[0]
            seconds = min(timer.repeat(3, number)) / number
            first = first or (found, seconds)
            torch.testing.assert_close(found, first[0], rtol=1e-3, atol=1e-5)
            print(f"{name:12}{seconds * 1e3:10.2f} ms{seconds / first[1]:10.1f} times plp's", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
