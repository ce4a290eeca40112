"""The solvers that a sweep can compare. Each runs in a process of its own."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any

from compile.errors import PlpError
from plp.experiments.instances import Instance
from plp.experiments.outcome import Outcome, Stages, Status
from plp.experiments.peers.driver import PEERS, Peer, PeerRun, require_peer, run_driver, why_stopped
from plp.experiments.peers.problog import COMPILERS, run_problog
from plp.experiments.peers.script import BEST
from plp.experiments.sweep import Run
from plp.interchange.problog import original_query
from plp.runtime.process import Finished, run_limited
from plp.tasks.marginals import BACKEND_NAMES

PROBLOG, PYAGRUM = "problog", "pyagrum"
PROBLOG_COMPILERS = tuple(f"{PROBLOG}:{compiler}" for compiler in COMPILERS)

# Each name that a sweep may give, and the solvers that it stands for.
CONTENDERS: dict[str, tuple[str, ...]] = {
    name: (name,) for name in (*BACKEND_NAMES, *PEERS, *PROBLOG_COMPILERS)
} | {f"{PROBLOG}:best": PROBLOG_COMPILERS}

PYTHON = (sys.executable, "-P", "-m")  # -P keeps the working directory off the path
EXIT_STATUS: dict[int, Status] = {1: "refused", 3: "limit"}
TRANSLATION_TIME = 10  # times a run's limit, so that a peer's reach is its own


def peer_of(solver: str) -> Peer | None:
    """None for a backend of plp."""
    return PEERS.get(solver.partition(":")[0])


def display_name(solver: str) -> str:
    if peer := peer_of(solver):
        return f"{peer.title} {solver.partition(':')[2]}".rstrip()
    return "plp" if solver == "auto" else f"plp {solver}"


def require(solver: str) -> None:
    if peer_of(solver):
        require_peer(solver.partition(":")[0])


def solve(run: Run, instance: Instance, scratch: Path, cancel: Event | None) -> Outcome:
    if not (peer := peer_of(run.solver)):
        return _plp(run, instance, cancel)
    if run.solver == PYAGRUM and run.series.task == "query" and run.series.is_bif(run.size):
        return _pyagrum_on_bif(run, instance, cancel)
    return _translated(run, peer, instance, scratch, cancel)


def run_plp(
    arguments: Sequence[str], timeout: float | None, memory: int | None, cancel: Event | None = None
) -> Finished:
    return run_limited([*PYTHON, "plp", *arguments], timeout, memory, cancel=cancel)


def diagnostics(kind: str, done: Finished) -> list[str]:
    """The first line of each of plp's messages of this kind."""
    return re.findall(rf"^(?:\S.*?: )?{kind}: .*", done.stderr, re.MULTILINE)


def _plp(run: Run, instance: Instance, cancel: Event | None) -> Outcome:
    series, options = run.series, instance.options
    argv = [series.task, *map(str, instance.paths), "--format=json", "--stats", f"--backend={run.solver}"]
    argv += [f"--seed={run.seed}"] * (series.task == "query") + list(series.options)
    argv += [f"--semantics={series.semantics}"] * (series.semantics is not None)
    argv += ["--exact"] * series.exact + ["--herbrand"] * options.herbrand
    argv += [f"--domain={options.domain}"] * (options.domain is not None)
    done = run_plp(argv, series.timeout, series.memory, cancel)
    if done.status == "ok":
        document = json.loads(done.stdout)
        if series.task == "query":
            answers = {answer.pop("query"): answer for answer in document["answers"]}
        else:  # Several worlds may be the best, so only their probability is compared.
            answers = {BEST: {"probability": document["probability"]}}
        backend, stages = document.get("backend", ""), _merged(document["stats"])
        return Outcome("ok", done.seconds, done.peak_memory, "", backend, answers, stages)
    if done.status == "error" and (errors := diagnostics("error", done)):
        cause = errors[0].partition("error: ")[2]
        status = "error" if "a fault in plp" in cause else EXIT_STATUS.get(done.exit_code, "error")
        return Outcome(status, done.seconds, done.peak_memory, cause)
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


def _translated(run: Run, peer: Peer, instance: Instance, scratch: Path, cancel: Event | None) -> Outcome:
    """Translating does not count towards the peer's time."""
    series, path = run.series, instance.paths[0]
    if not (peer.reads == "problog" and instance.portable):
        options = json.dumps({"herbrand": instance.options.herbrand, "domain": instance.options.domain})
        line = [*PYTHON, "plp.experiments.translation", peer.reads, options, *map(str, instance.paths)]
        done = run_limited(line, TRANSLATION_TIME * series.timeout, series.memory, cancel=cancel)
        if done.status != "ok":
            status: Status = "refused" if done.status == "error" else "limit"
            return Outcome(status, message=f"cannot translate for {peer.title}: {why_stopped(done)}")
        path = scratch / "translated.pl"
        path.write_text(done.stdout, encoding="utf-8")
    if peer.reads != "problog":
        found = run_driver(run.solver, [series.task, str(path)], series.timeout, series.memory, cancel)
        return _of_peer(found, found.answers)
    compiler = run.solver.partition(":")[2] or None
    found = run_problog(path, series.timeout, series.memory, compiler, cancel=cancel)
    return _of_peer(found, {original_query(query): value for query, value in found.answers.items()})


def _pyagrum_on_bif(run: Run, instance: Instance, cancel: Event | None) -> Outcome:
    from plp.language.networks.importing import read_network
    from plp.language.networks.vocabulary import vocabulary

    arguments = ["query", str(instance.paths[0])]
    peer = run_driver(PYAGRUM, arguments, run.series.timeout, run.series.memory, cancel)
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
