"""Random programs get the answers that the real ProbLog gives. PLP_DIFFERENTIAL_PROGRAMS says how many."""

import os

import pytest

from compile.errors import ImpossibleEvidence
from plp.experiments.peers.driver import run_driver
from tests.plp.dialect import close_to, comparable, plp_answers, random_program

PROGRAMS = int(os.environ.get("PLP_DIFFERENTIAL_PROGRAMS", "36"))
PATIENCE = 4  # seconds: ProbLog does not finish on some small cyclic programs
OPTIONS = ("-k", "sdd", "--dont-propagate-evidence")  # propagating gives wrong answers: see docs/how-to/problog.md


def reference(path):
    """ProbLog has a process of its own: interrupted in this one, it leaves objects that crash when freed."""
    run = run_driver("problog_driver", [*OPTIONS, str(path)], PATIENCE, memory=None, cancel=None)
    if run.status == "timeout":
        pytest.skip("ProbLog does not finish")
    if run.message.startswith("NegativeCycle"):
        pytest.skip("ProbLog sees a negative cycle in a stratified program")
    if "AssertionError" in run.message:
        pytest.skip("ProbLog fails one of its own assertions")
    if run.message.startswith("InconsistentEvidenceError"):
        return None
    assert run.status == "ok", run.message
    return close_to(comparable(run.answers))


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_program(seed, tmp_path):
    text, path = random_program(seed), tmp_path / "random.pl"
    path.write_text(text, encoding="utf-8")
    theirs = reference(path)
    try:
        ours = plp_answers(text)
    except ImpossibleEvidence:
        ours = None
    assert ours == theirs, text
