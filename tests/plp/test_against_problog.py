"""Random programs get the answers that the real ProbLog gives. PLP_DIFFERENTIAL_PROGRAMS says how many."""

import os
from functools import partial

import pytest

from compile.errors import ImpossibleEvidence
from plp.experiments.peers.driver import run_driver
from tests.plp.collectors import random_collectors
from tests.plp.dialect import close_to, comparable, plp_answers, random_program

PROGRAMS = int(os.environ.get("PLP_DIFFERENTIAL_PROGRAMS", "24"))
BATCH = 12
LEAST_COMPARED = 8  # of a batch
PATIENCE = 4  # seconds: ProbLog does not finish on some small programs
OPTIONS = ("-k", "sdd", "--dont-propagate-evidence")  # propagating can be wrong: see docs/how-to/problog.md
NO_VERDICT = "ProbLog has no verdict"


def reference(path):
    """ProbLog has a process of its own: interrupted in this one, it leaves objects that crash when freed."""
    run = run_driver("problog", [*OPTIONS, str(path)], PATIENCE, memory=None, cancel=None)
    # It may not finish, see a negative cycle in a stratified program, or fail one of its own assertions.
    if run.status == "timeout" or run.message.startswith("NegativeCycle") or "AssertionError" in run.message:
        return NO_VERDICT
    if run.message.startswith("InconsistentEvidenceError"):
        return None
    assert run.status == "ok", run.message
    return close_to(comparable(run.answers))


def ours(text):
    try:
        return plp_answers(text)
    except ImpossibleEvidence:
        return None


@pytest.mark.parametrize(
    ("generate", "first"),
    [
        *(pytest.param(random_program, n, id=f"core-{n}") for n in range(0, PROGRAMS, BATCH)),
        *(
            pytest.param(partial(random_collectors, for_problog=True), n, id=f"collectors-{n}")
            for n in range(0, PROGRAMS // 2, BATCH)
        ),
    ],
)
def test_random_programs(generate, first, tmp_path):
    compared, path = 0, tmp_path / "random.pl"
    for text in map(generate, range(first, first + BATCH)):
        path.write_text(text, encoding="utf-8")
        if (theirs := reference(path)) is not NO_VERDICT:
            assert ours(text) == theirs, text
            compared += 1
    assert compared >= LEAST_COMPARED
