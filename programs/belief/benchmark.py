"""Measure bn on networks of rows, and along a chain against ProbLog and pybelief in the same run.

    python programs/belief/benchmark.py [--length 10000] [--steps 60]

Needs the problog and pybelief packages. Times are CPU seconds, with those of child processes.
"""

import multiprocessing
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from math import isclose
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from pybelief import MassFunction  # type: ignore[import-untyped, unused-ignore]

import bn
from bn.inference.conditioning import RULES
from bn.views.display import Sheet

BITS = ("0", "1")
PRIOR = {("0",): 0.3, ("1",): 0.5, BITS: 0.2}
MEBIBYTE = 2**20 if sys.platform == "darwin" else 2**10  # the units of ru_maxrss


def chain(length: int) -> bn.BeliefNetwork:
    """Binary variables, each link with random masses on 9 sets: three over each set of the parent."""
    rng = random.Random(0)
    names = [f"X{i}" for i in range(length)]
    pairs = list(product(BITS, BITS))
    sets = [*([pair] for pair in pairs), pairs[:2], pairs[2:], pairs[::3], pairs[1:], pairs]
    families = [bn.Family(names[0], [], PRIOR)]
    for parent, child in pairwise(names):
        cuts = pairwise([0, *sorted(rng.sample(range(1, 1000), 8)), 1000])
        masses = [(focal, (high - low) / 1000) for focal, (low, high) in zip(sets, cuts, strict=True)]
        families.append(bn.Family(child, [parent], masses))
    return bn.BeliefNetwork(dict.fromkeys(names, BITS), families)


def hidden_markov_model(steps: int) -> str:
    """Smoothing over three hidden states, with a binary signal seen at every step."""
    rng = random.Random(0)
    moves = {"a": (0.7, 0.2, 0.1), "b": (0.3, 0.4, 0.3), "c": (0.1, 0.3, 0.6)}
    lines = [f"next({t},{t + 1})." for t in range(steps)]
    lines.append("0.5::state(0,a); 0.3::state(0,b); 0.2::state(0,c).")
    for old, row in moves.items():
        choice = "; ".join(f"{p}::state(U,{new})" for new, p in zip(moves, row, strict=True))
        lines.append(f"{choice} :- next(T,U), state(T,{old}).")
    lines += [f"{p}::signal(T) :- state(T,{s})." for s, p in zip(moves, (0.1, 0.5, 0.8), strict=True)]
    lines += [f"evidence(signal({t}),{rng.choice(('true', 'false'))})." for t in range(steps + 1)]
    return "\n".join([*lines, "query(state(U,a)) :- next(_,U)."])


def measure(program: str, *arguments: str | Path) -> tuple[float, float]:
    """The CPU seconds and peak MiB of one of this environment's commands."""
    child = subprocess.Popen([Path(sys.executable).with_name(program), *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise click.ClickException(f"{program} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MEBIBYTE


def write_chain(length: int, path: Path) -> None:
    """Build it in another process: a child's peak memory starts from its parent's."""
    process = multiprocessing.Process(target=_save_chain, args=(length, path))
    process.start()
    process.join()


def _save_chain(length: int, path: Path) -> None:
    bn.save(chain(length), path)


def against_problog(length: int, steps: int, folder: Path) -> Sheet:
    """The first variable given the last, which takes the whole chain, as a command from start to end."""
    (folder / "hmm.pl").write_text(hidden_markov_model(steps))
    peer, memory = measure("problog", "-k", "ddnnf", folder / "hmm.pl")
    rows = [(f"problog -k ddnnf, {steps} steps", f"{peer:.1f}", f"{memory:.0f}", "1")]
    runs = [(length // 4, "composition"), (length // 2, "composition"), *((length, rule) for rule in RULES)]
    for size, rule in runs:
        path = folder / f"chain{size}.json"
        if not path.exists():
            write_chain(size, path)
        options = "--target", "X0", "--given", f"X{size - 1}=1", "--rule", rule
        seconds, memory = measure("plp", "bn", "query", path, *options)
        rows.append(
            (f"{size:,} variables, {rule}", f"{seconds:.1f}", f"{memory:.0f}", f"{seconds / peer:.2f}")
        )
    return Sheet(("run", "seconds", "MiB", "ratio to ProbLog"), rows)


def copying_chain_here(length: int) -> float:
    """Bel(X0=1) given that the last is 1, where each variable copies the one before with mass 0.9."""
    names = [f"X{i}" for i in range(length)]
    links = [bn.Relation(child, [parent], [("0", "0"), ("1", "1")], 0.9) for parent, child in pairwise(names)]
    network = bn.BeliefNetwork(dict.fromkeys(names, BITS), [bn.Family("X0", [], PRIOR), *links])
    return float(network.condition({names[-1]: "1"}, "dempster", targets=["X0"])["X0"].belief("1"))


def copying_chain_in_pybelief(length: int) -> float:
    """The same on the whole joint. For these links, Dempster's combination equals composition."""
    frame = ["".join(values) for values in product(BITS, repeat=length)]

    def mask(holds: Callable[[str], bool]) -> int:
        return int("".join("01"[holds(point)] for point in reversed(frame)), 2)

    def allows(at: int, values: Sequence[str]) -> int:
        return mask(lambda point: point[at] in values)

    def copies(at: int) -> int:
        return mask(lambda point: point[at] == point[at - 1])

    joint = MassFunction(frame, {allows(0, values): mass for values, mass in PRIOR.items()})
    for at in range(1, length):
        joint &= MassFunction(frame, {copies(at): 0.9, allows(at, BITS): 0.1})
    return float(joint.condition(allows(length - 1, ["1"])).belief(allows(0, ["1"])))


def timed(solve: Callable[[int], float], length: int) -> tuple[float, float]:
    start = time.process_time()
    return solve(length), time.process_time() - start


def against_pybelief() -> Sheet:
    rows = []
    # Its memory grows fourfold with each variable, so 18 would take about 20 GB.
    for length in range(6, 16, 3):
        expected, peer = timed(copying_chain_in_pybelief, length)
        answer, ours = timed(copying_chain_here, length)
        if not isclose(answer, expected):
            raise click.ClickException(f"on {length} variables bn gives {answer} and pybelief {expected}")
        rows.append((str(length), f"{ours:.4f}", f"{peer:.4f}", f"{ours / peer:.2g}"))
    return Sheet(("variables", "bn, seconds", "pybelief, seconds", "ratio"), rows)


Dag = Mapping[str, Sequence[str]]


def of_rows(dag: Dag, sizes: Mapping[str, int]) -> bn.BeliefNetwork:
    """Each row has random masses on two single values and on the whole frame. A node is binary by default."""
    rng = random.Random(0)
    variables = {name: [str(value) for value in range(sizes.get(name, 2))] for name in dag}

    def row(values: list[str]) -> dict[object, float]:
        first, second = rng.randint(30, 60), rng.randint(10, 30)
        return {"0": first / 100, rng.choice(values[1:]): second / 100, ...: (100 - first - second) / 100}

    def rows(name: str) -> dict[tuple[str, ...], dict[object, float]]:
        return {given: row(variables[name]) for given in product(*(variables[p] for p in dag[name]))}

    return bn.BeliefNetwork(variables, [bn.Rows(name, dag[name], rows(name)) for name in dag])


def layer(prefix: str, count: int, parents: Sequence[str] = ()) -> dict[str, Sequence[str]]:
    return {f"{prefix}{number}": parents for number in range(count)}


def polytree(node: str, width: int, depth: int) -> dict[str, Sequence[str]]:
    parents = list(layer(node, width if depth else 0))
    above = (polytree(parent, width, depth - 1) for parent in parents)
    return {name: its for part in above for name, its in part.items()} | {node: parents}


def shapes() -> Iterator[tuple[str, Dag, Mapping[str, int]]]:
    """In each, the first node is the target, and every leaf is observed."""
    for classes in 16, 1000:
        yield f"{classes:,} classes, seen by 20 sensors", {"K": ()} | layer("S", 20, ["K"]), {"K": classes}
    reports = {f"R{number}": [f"S{number}"] for number in range(20)}
    yield "12 classes, seen by reports of 20 sensors", {"K": ()} | layer("S", 20, ["K"]) | reports, {"K": 12}
    for count, size in (8, 2), (12, 2), (7, 4):
        dag = polytree("E", count, 1)
        yield f"an effect of {count} causes with {size} values", dag, dict.fromkeys(dag["E"], size)
    causes = layer("C", 6)
    yield "two effects of the same 6 causes", causes | layer("E", 2, list(causes)), {}
    yield "a polytree of 4 levels, with 5 parents a node", polytree("E", 5, 3), {}
    paths = layer("M", 4, ["K"])
    yield "4 paths from one cause to one effect", {"K": ()} | paths | {"E": list(paths)}, {}
    first = layer("A", 3)
    second = layer("B", 3, list(first))
    third = layer("C", 3, list(second))
    yield "3 fully linked layers of 3, above an effect", first | second | third | {"E": list(third)}, {}


def on_shapes() -> Sheet:
    lines = []
    for title, dag, sizes in shapes():
        network, seconds = of_rows(dag, sizes), []
        given = {node: "0" for node in dag if not any(node in parents for parents in dag.values())}
        for rule in "composition", "dempster":
            start = time.process_time()
            network.marginal(next(iter(dag)), given=given, rule=rule).intervals()
            seconds.append(f"{time.process_time() - start:.2f}")
        lines.append((title, *seconds))
    return Sheet(("network", "composition", "dempster"), lines)


@click.command(help=__doc__)
@click.option("--length", default=10_000, help="Variables in the longest chain.")
@click.option("--steps", default=60, help="Steps of ProbLog's hidden Markov model.")
def main(length: int, steps: int) -> None:
    with TemporaryDirectory() as folder:
        click.echo(against_problog(length, steps, Path(folder)).text())
    click.echo(f"\n{against_pybelief().text()}")
    click.echo(f"\n{on_shapes().text()}")


if __name__ == "__main__":
    main()
