"""The solvers that a sweep can compare. Each runs in a process of its own."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from threading import Event
from typing import Any

from compile.errors import PlpError
from plp.experiments.instances import Instance
from plp.experiments.outcome import Outcome, Stages, Status
from plp.experiments.peers.driver import PeerRun, why_stopped
from plp.experiments.peers.problog import COMPILERS, require_problog, run_problog
from plp.experiments.peers.pyagrum import require_pyagrum, run_pyagrum
from plp.experiments.sweep import Run
from plp.interchange.problog import original_query
from plp.runtime.process import run_limited
from plp.tasks.marginals import BACKEND_NAMES

PROBLOG, PYAGRUM = "problog", "pyagrum"
PROBLOG_COMPILERS = tuple(f"{PROBLOG}:{compiler}" for compiler in COMPILERS)

# Each name that a sweep may give, and the solvers that it stands for.
CONTENDERS: dict[str, tuple[str, ...]] = {
    name: (name,) for name in (*BACKEND_NAMES, PROBLOG, *PROBLOG_COMPILERS, PYAGRUM)
} | {f"{PROBLOG}:best": PROBLOG_COMPILERS}

PYTHON = (sys.executable, "-P", "-m")  # -P keeps the working directory off the path
EXIT_STATUS: dict[int, Status] = {1: "refused", 3: "limit"}


def is_backend(solver: str) -> bool:
    return solver in BACKEND_NAMES


def display_name(solver: str) -> str:
    if is_backend(solver):
        return "plp" if solver == "auto" else f"plp {solver}"
    return "pyAgrum" if solver == PYAGRUM else f"ProbLog {solver.partition(':')[2]}".rstrip()


def require(solver: str) -> None:
    if solver == PYAGRUM:
        require_pyagrum()
    elif not is_backend(solver):
        require_problog()


def solve(run: Run, instance: Instance, scratch: Path, cancel: Event | None) -> Outcome:
    if is_backend(run.solver):
        return _plp(run, instance, cancel)
    return (
        _pyagrum(run, instance, cancel) if run.solver == PYAGRUM else _problog(run, instance, scratch, cancel)
    )


def _plp(run: Run, instance: Instance, cancel: Event | None) -> Outcome:
    series, options = run.series, instance.options
    argv = [*PYTHON, "plp", "query", *map(str, instance.paths), "--format=json", "--stats"]
    argv += [f"--backend={run.solver}", f"--seed={run.seed}", *series.options]
    argv += [f"--semantics={series.semantics}"] * (series.semantics is not None)
    argv += ["--exact"] * series.exact + ["--herbrand"] * options.herbrand
    argv += [f"--domain={options.domain}"] * (options.domain is not None)
    done = run_limited(argv, series.timeout, series.memory, cancel=cancel)
    if done.status == "ok":
        document = json.loads(done.stdout)
        answers = {answer.pop("query"): answer for answer in document["answers"]}
        stages = _merged(document["stats"])
        return Outcome("ok", done.seconds, done.peak_memory, "", document["backend"], answers, stages)
    if done.status == "error" and (cause := re.search(r"(?:^|: )error: (.*)", done.stderr, re.MULTILINE)):
        status = "error" if "a fault in plp" in cause[1] else EXIT_STATUS.get(done.exit_code, "error")
        return Outcome(status, done.seconds, done.peak_memory, cause[1])
    return Outcome(done.status, done.seconds, done.peak_memory, why_stopped(done))


def _merged(stats: Iterable[Mapping[str, Any]]) -> Stages:
    """A stage that ran several times, as for independent parts, has its total time and its largest sizes."""
    stages: dict[str, dict[str, Any]] = {}
    for record in stats:
        stage = stages.setdefault(record["stage"], {})
        for name, value in record.items():
            if name == "seconds":
                stage[name] = stage.get(name, 0) + value
            elif name != "stage":
                stage[name] = value if isinstance(value, str) else max(stage.get(name, value), value)
    return stages


def _problog(run: Run, instance: Instance, scratch: Path, cancel: Event | None) -> Outcome:
    """Translating has the run's limits over again, and does not count towards ProbLog's time."""
    series, path = run.series, instance.paths[0]
    if not instance.portable:
        script = (
            *PYTHON,
            "plp.experiments.translation",
            json.dumps(asdict(instance.options) | {"subqueries": None}),
        )
        done = run_limited([*script, *instance.paths], series.timeout, series.memory, cancel=cancel)
        if done.status != "ok":
            status: Status = "refused" if done.status == "error" else "limit"
            return Outcome(status, message=f"cannot translate for ProbLog: {why_stopped(done)}")
        path = scratch / "translated.pl"
        path.write_text(done.stdout, encoding="utf-8")
    compiler = run.solver.partition(":")[2] or None
    peer = run_problog(path, series.timeout, series.memory, compiler, cancel=cancel)
    return _of_peer(peer, {original_query(query): value for query, value in peer.answers.items()})


def _pyagrum(run: Run, instance: Instance, cancel: Event | None) -> Outcome:
    from plp.language.networks.importing import read_network
    from plp.language.networks.vocabulary import vocabulary

    peer = run_pyagrum(instance.paths[0], run.series.timeout, run.series.memory, cancel=cancel)
    try:
        literals = vocabulary(read_network(instance.paths[0])) if peer.answers else {}
    except PlpError:
        return _of_peer(peer, peer.answers)  # plp has no names for them, and no answers to compare
    atoms = {f"{name}={state}": atom for name in literals for state, atom in literals[name].items()}
    answers = {atoms.get(query, query): value for query, value in peer.answers.items()}
    # plp asks only for the true state of a Boolean variable.
    return _of_peer(peer, {atom: value for atom, value in answers.items() if not atom.startswith("\\+")})


def _of_peer(peer: PeerRun, probabilities: Mapping[str, float]) -> Outcome:
    answers = {query: {"probability": value} for query, value in probabilities.items()}
    stages = {name: {"seconds": seconds} for name, seconds in peer.stages.items()}
    return Outcome(peer.status, peer.seconds, peer.peak_memory, peer.message, "", answers, stages)
