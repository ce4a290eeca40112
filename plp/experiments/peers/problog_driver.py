"""ProbLog's command line, with its defaults, but with answers at full precision. See `driver.py`."""

import json
import sys
import time
from pathlib import Path
from typing import Any

ALLOW_PYTHON = "--allow-python"


def solve(arguments: list[str]) -> dict[str, Any]:
    from problog import get_evaluatable
    from problog.engine import DefaultEngine
    from problog.evaluator import SemiringLogProbability
    from problog.program import PrologFile
    from problog.tasks.probability import argparser

    options = vars(argparser().parse_args(arguments))
    start = time.perf_counter()
    engine = DefaultEngine(**options)
    database = engine.prepare(PrologFile(options["filenames"][0]))
    parsed = time.perf_counter()
    semiring = database.get_data("semiring") or SemiringLogProbability()
    compiler = get_evaluatable(options["koption"], semiring=semiring)
    formula = compiler.create_from(database, engine=engine, database=database, **options)
    compiled = time.perf_counter()
    answers = formula.evaluate(semiring=semiring, **options)
    stages = {"parse": parsed - start, "ground and compile": compiled - parsed}
    stages["evaluate"] = time.perf_counter() - compiled
    return {"answers": {str(query): float(value) for query, value in answers.items()}, "stages": stages}


def forbid_python_modules() -> None:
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


def main(reply: str, *arguments: str) -> None:
    from problog.errors import ProbLogError

    if ALLOW_PYTHON not in arguments:
        forbid_python_modules()
    try:
        content = solve([argument for argument in arguments if argument != ALLOW_PYTHON])
    except ProbLogError as error:
        content = {"error": f"{type(error).__name__}: {error}"}
    Path(reply).write_text(json.dumps(content), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
