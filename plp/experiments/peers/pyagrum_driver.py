"""Every marginal of a BIF file, by pyAgrum's lazy propagation with its defaults. See `driver.py`."""

import json
import sys
import time
from pathlib import Path
from typing import Any


def solve(path: str) -> dict[str, Any]:
    import pyagrum

    start = time.perf_counter()
    network = pyagrum.loadBN(path)
    parsed = time.perf_counter()
    engine: Any = pyagrum.LazyPropagation(network)  # type: ignore[no-untyped-call]
    engine.makeInference()
    answers = {}
    for node in sorted(network.nodes()):
        variable = network.variable(node)
        for state, value in zip(variable.labels(), engine.posterior(node).tolist(), strict=True):
            answers[f"{variable.name()}={state}"] = value
    return {"answers": answers, "stages": {"parse": parsed - start, "infer": time.perf_counter() - parsed}}


def main(reply: str, path: str) -> None:
    import pyagrum

    try:
        content = solve(path)
    except pyagrum.GumException as error:
        content = {"error": str(error).strip()}
    Path(reply).write_text(json.dumps(content), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
