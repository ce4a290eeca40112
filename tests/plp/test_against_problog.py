"""Random programs get the answers that the real ProbLog gives. PLP_DIFFERENTIAL_PROGRAMS says how many."""

import os
import signal
from contextlib import contextmanager

import pytest

from compile.errors import ImpossibleEvidence
from tests.plp.dialect import close_to, plp_answers, problog_answers, random_program

PROGRAMS = int(os.environ.get("PLP_DIFFERENTIAL_PROGRAMS", "36"))
PATIENCE = 3  # seconds of processor time: ProbLog does not finish on some small cyclic programs


@contextmanager
def patience():
    def give_up(*_):
        pytest.skip("ProbLog does not finish")

    usual = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_program(seed):
    from problog.engine_stack import NegativeCycle
    from problog.errors import InconsistentEvidenceError

    text = random_program(seed)
    try:
        with patience():
            theirs = close_to(problog_answers(text))
    except InconsistentEvidenceError:
        theirs = None
    except NegativeCycle:
        pytest.skip("ProbLog sees a negative cycle in a stratified program")
    except AssertionError:
        pytest.skip("ProbLog fails one of its own assertions")
    try:
        ours = plp_answers(text)
    except ImpossibleEvidence:
        ours = None
    assert ours == theirs, text
