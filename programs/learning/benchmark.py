"""Time one training step on the sums of digits, in plp and in DeepProbLog, with the same program.

    pip install deepproblog
    python programs/learning/benchmark.py [DIGITS IN EACH NUMBER] [BATCH SIZE]

A step is the network's forward pass, the loss, and the backward pass, on one thread. The first step compiles.
Both systems must give the same loss and the same gradient.
"""

import sys
import time
import timeit
from collections.abc import Callable

import torch

import plp
import plp.torch

Step = Callable[[], float]  # leaves the gradient in the network, and gives the loss

PROGRAM = """
nn(reader,[Image],Digit,[0,1,2,3,4,5,6,7,8,9])::digit(Image,Digit).
value([],N,N).
value([Image|Images],Before,N) :- digit(Image,D), Next is 10*Before+D, value(Images,Next,N).
sum(Left,Right,Sum) :- value(Left,0,A), value(Right,0,B), Sum is A+B.
"""


class Task:
    def __init__(self, length: int, batch: int) -> None:
        torch.manual_seed(0)
        self.images = torch.rand(batch, 2, length, 64)
        self.sums = torch.randint(10**length, (batch, 2)).sum(dim=1)
        self.network = torch.nn.Sequential(torch.nn.Linear(64, 10), torch.nn.Softmax(-1))


def with_plp(task: Task) -> Step:
    model = plp.torch.Model(plp.parse(PROGRAM), {"reader": task.network})
    left, right = (list(map(list, side)) for side in task.images.unbind(dim=1))

    def step() -> float:
        loss = -model("sum(L,R,S)", L=left, R=right, S=task.sums, log=True).mean()
        loss.backward()
        return loss.item()

    return step


def with_deepproblog(task: Task) -> Step:
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from deepproblog.train import TrainObject
    from problog.logic import Constant, Term, list2term

    length = task.images.shape[2]
    slots = [Term(f"slot{i}") for i in range(2 * length)]
    model = Model(PROGRAM, [Network(task.network, "reader", batching=True)], load=False)
    model.set_engine(ExactEngine(model), cache=True)
    model.add_tensor_source("images", {(Constant(n),): x for n, x in enumerate(task.images.flatten(0, 2))})
    batch = [
        Query(
            Term("sum", list2term(slots[:length]), list2term(slots[length:]), Constant(total)),
            {s: Term("tensor", Term("images", Constant(row * len(slots) + i))) for i, s in enumerate(slots)},
        )
        for row, total in enumerate(task.sums.tolist())
    ]
    trainer = TrainObject(model)
    return lambda: float(trainer.get_loss(batch, model.solver.semiring.cross_entropy))


def main(length: int = 1, batch: int = 100) -> None:
    torch.set_num_threads(1)
    task, results = Task(length, batch), []
    for name, prepare in ("plp", with_plp), ("DeepProbLog", with_deepproblog):
        task.network.zero_grad()
        step, start = prepare(task), time.process_time()
        results.append((torch.tensor(step()), task.network[0].weight.grad.clone()))
        first, timer = time.process_time() - start, timeit.Timer(step, timer=time.process_time)
        number = timer.autorange()[0]
        later = min(timer.repeat(3, number)) / number
        print(f"{name:12} first step {first:6.2f} s, later steps {1e3 * later:8.1f} ms", flush=True)
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
