"""Random programs get the answers that the real ProbLog gives. PLP_DIFFERENTIAL_PROGRAMS says how many."""

import os
from functools import partial

import pytest

from compile.errors import ImpossibleEvidence
from plp.experiments.peers.driver import run_driver
from tests.plp.collectors import random_collectors
from tests.plp.dialect import close_to, comparable, plp_answers, random_program

GENERATORS = {"core": random_program, "collectors": partial(random_collectors, for_problog=True)}
SCREENED = 24  # ProbLog answers the programs of this many seeds, but for those below
PROGRAMS = int(os.environ.get("PLP_DIFFERENTIAL_PROGRAMS", SCREENED))
BEYOND_PROBLOG = {("core", 1), ("collectors", 5)}  # It sees a negative cycle, and it does not finish.
PATIENCE = 30  # seconds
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


CASES = [*(("core", n) for n in range(PROGRAMS)), *(("collectors", n) for n in range(PROGRAMS // 2))]


@pytest.mark.parametrize(("kind", "seed"), [case for case in CASES if case not in BEYOND_PROBLOG])
def test_random_programs(kind, seed, tmp_path):
    text, path = GENERATORS[kind](seed), tmp_path / "random.pl"
    path.write_text(text, encoding="utf-8")
    theirs = reference(path)
    if theirs is NO_VERDICT and PROGRAMS > SCREENED:
        pytest.skip(NO_VERDICT)
    assert ours(text) == theirs, text
