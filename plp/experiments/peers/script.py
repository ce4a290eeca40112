"""`script.py PEER REPLY ARGUMENT...` asks another system for its answers, and imports nothing of plp.

It writes JSON to the file REPLY: `answers` and `stages`, or `error`. Standard output would not do, as the
program that it runs may print. `translation.py` describes the models that the peers are given.
"""

import json
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ALLOW_PYTHON = "--allow-python"
BEST = "best"  # the name of the one answer of MPE or MAP, which is its probability with the evidence

Answers = dict[str, float]


class Stages(dict[str, float]):
    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[name] = time.perf_counter() - start


def problog(stages: Stages, *arguments: str) -> Answers:
    """ProbLog's command line, with its defaults, but with answers at full precision."""
    from problog import get_evaluatable
    from problog.engine import DefaultEngine
    from problog.evaluator import SemiringLogProbability
    from problog.program import PrologFile
    from problog.tasks.probability import argparser

    if ALLOW_PYTHON not in arguments:
        _forbid_python_modules()
    options = vars(argparser().parse_args([argument for argument in arguments if argument != ALLOW_PYTHON]))
    with stages.timing("parse"):
        engine = DefaultEngine(**options)
        database = engine.prepare(PrologFile(options["filenames"][0]))
    with stages.timing("ground and compile"):
        semiring = database.get_data("semiring") or SemiringLogProbability()
        compiler = get_evaluatable(options["koption"], semiring=semiring)
        formula = compiler.create_from(database, engine=engine, database=database, **options)
    with stages.timing("evaluate"):
        answers = formula.evaluate(semiring=semiring, **options)
    return {str(query): float(value) for query, value in answers.items()}


def _forbid_python_modules() -> None:
    """Let ProbLog load no Python file but those of its own library, however the program asks for it."""
    import problog
    from problog.clausedb import ClauseDB
    from problog.errors import UserError

    library, load = Path(problog.__file__).resolve().with_name("library"), ClauseDB.load_external_module

    def load_own(database: object, filename: str) -> object:
        if Path(filename).resolve().parent != library:
            raise UserError(f"the Python module {Path(filename).name} runs only with {ALLOW_PYTHON}")
        return load(database, filename)

    ClauseDB.load_external_module = load_own


def pyagrum(stages: Stages, task: str, path: str) -> Answers:
    """Lazy propagation. Of a BIF file it gives every marginal, as `variable=state`."""
    gum: Any = __import__("pyagrum")
    gum.setNumberOfThreads(1)  # Its threads spin, and beside another run they make it twenty times slower.
    with stages.timing("parse"):
        model = None if path.lower().endswith(".bif") else _read(path)
        network = _pyagrum_network(gum, model) if model else gum.loadBN(path)
    with stages.timing("infer"):
        engine = gum.LazyPropagation(network)
        if not model:
            variables = {node: network.variable(node) for node in sorted(network.nodes())}
            return {
                f"{variable.name()}={state}": value
                for node, variable in variables.items()
                for state, value in zip(variable.labels(), engine.posterior(node).tolist(), strict=True)
            }
        engine.setEvidence(dict(model["evidence"]))
        if task == "map":
            engine.addJointTarget(asked := set(model["queries"].values()))
            return {BEST: engine.jointPosterior(asked).max() * engine.evidenceProbability()}
        engine.setTargets(set(model["queries"].values()))
        return {query: engine.posterior(node)[0] for query, node in model["queries"].items()}


def _pyagrum_network(gum: Any, model: Any) -> Any:
    network = gum.BayesNet()
    for number, node in enumerate(model["nodes"]):
        network.add(gum.RangeVariable(f"v{number}", "", 0, node["states"] - 1))
    for number, node in enumerate(model["nodes"]):
        for parent in reversed(node["parents"]):  # Its first parent changes fastest.
            network.addArc(parent, number)
        network.cpt(number).fillWith(node["table"])
    return network


def ganak(stages: Stages, _: str, path: str) -> Answers:
    """A weighted count for each query, and one more if there is evidence to divide by."""
    from pyganak import WeightedCounter

    def count(*units: int) -> float:
        counter = WeightedCounter()
        counter.new_vars(cnf["variables"])
        counter.add_clauses([*cnf["clauses"], *([unit] for unit in units)])
        for literal, weight in cnf["weights"]:
            counter.set_lit_weight(literal, weight)
        return float(counter.count())

    with stages.timing("parse"):
        cnf = _read(path)
    with stages.timing("count"):
        evidence = count() if cnf["has_evidence"] else 1
        return {query: count(variable) / evidence for query, variable in cnf["queries"].items()}


def toulbar2(stages: Stages, _: str, path: str) -> Answers:
    """The most probable state of a network, as the one of least cost, where a cost is -log p."""
    from pytoulbar2 import CFN

    with stages.timing("parse"):
        model, solver = _read(path), CFN(resolution=9)
        for number, node in enumerate(model["nodes"]):
            solver.AddVariable(f"v{number}", range(node["states"]))
        # An infinite cost must be a number, and no possible world may cost as much.
        endless = 1 - sum(math.log(min(filter(None, node["table"]))) for node in model["nodes"])
        solver.UpdateUB(endless)
        for number, node in enumerate(model["nodes"]):
            solver.AddFunction(
                [*node["parents"], number], [-math.log(p) if p else endless for p in node["table"]]
            )
        for number, state in model["evidence"]:
            solver.Assign(number, state)
    with stages.timing("solve"):
        if not (found := solver.Solve()):
            raise ValueError("the evidence is impossible")
    # Its costs are rounded, so the probability comes from the tables.
    return {
        BEST: math.prod(_entry(model["nodes"], number, found[0]) for number in range(len(model["nodes"])))
    }


def _entry(nodes: Any, number: int, world: list[int]) -> float:
    index = 0
    for member in *nodes[number]["parents"], number:
        index = index * nodes[member]["states"] + world[member]
    return float(nodes[number]["table"][index])


def _read(path: str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def main(peer: str, reply: str, *arguments: str) -> None:
    solve: Any = {"problog": problog, "pyagrum": pyagrum, "ganak": ganak, "toulbar2": toulbar2}[peer]
    try:
        content: dict[str, object] = {"answers": solve(stages := Stages(), *arguments), "stages": stages}
    except Exception as error:  # However a peer fails, that is its result.
        content = {"error": f"{type(error).__name__}: {error}".strip()}
    Path(reply).write_text(json.dumps(content), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
