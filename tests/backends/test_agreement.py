"""One suite for every exact backend: on random programs, each gives the oracle's answers or its refusal."""

from functools import cache
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from backends.protocol import Unsuitable
from compile.passes.stratification import unfold
from compile.program.structure import is_stratified
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from tests import generate, oracle
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded

COMPLETE = ["sdd", "clingo", "auto"]
STRATIFIED_ONLY = ["sweep"]
PARTIAL = ["jtree", *STRATIFIED_ONLY]  # `expected_refusal` says what these do not take

pytestmark = [
    pytest.mark.filterwarnings("ignore::plp.PlpWarning"),
    pytest.mark.parametrize("backend", COMPLETE + PARTIAL),
]


@pytest.mark.parametrize("family", STRATIFIED + UNSTRATIFIED)
@seeded(12)
@given(data=st.data())
def test_well_founded_marginals(backend, family, data):
    check(data.draw(cases(family)), backend, "well-founded")


@pytest.mark.parametrize("family", UNSTRATIFIED)
@seeded(15)
@given(data=st.data())
def test_credal_bounds(backend, family, data):
    check(data.draw(cases(family, constraints=True)), backend, "credal")


@seeded(15)
@given(case=cases(*STRATIFIED))
def test_both_bounds_of_a_stratified_program_are_its_probability(backend, case):
    marginals = expected(case, "well-founded")
    if not isinstance(marginals, str):
        assert oracle.bounds(case) == [(probability, probability) for probability, _ in marginals]
    check(case, backend, "credal")


def check(case, backend, semantics):
    if difference(case, backend, semantics):
        case = generate.smallest(case, lambda part: difference(part, backend, semantics))
        pytest.fail(f"{generate.source(case)}\n{difference(case, backend, semantics)}", pytrace=False)


def difference(case, backend, semantics):
    wanted = "refused" if expected_refusal(case, backend, semantics) else expected(case, semantics)
    for exact in (True, False):
        found = answered(case, backend, semantics, exact)
        if found != wanted and (exact or not is_close(found, wanted)):
            return f"{backend}, {semantics}, {exact=}\nexpected {wanted}\nfound    {found}"
    return None


def expected_refusal(case, backend, semantics):
    if backend in COMPLETE:
        return False
    program = ground(
        plp.parse(generate.source(case)), GroundingOptions(stable=semantics == "credal", merge=True)
    )
    if program.constraints:
        return True
    if is_stratified(program):
        return False
    return backend in STRATIFIED_ONLY or semantics == "credal" or unfold(program) is None


def is_close(found, wanted):
    if isinstance(found, str) or isinstance(wanted, str):
        return False
    return list(chain(*found)) == pytest.approx(list(map(float, chain(*wanted))), rel=1e-9, abs=0)


@cache
def expected(case, semantics):
    try:
        return oracle.bounds(case) if semantics == "credal" else oracle.marginals(case)
    except oracle.Impossible:
        return "impossible evidence"
    except oracle.Inconsistent:
        return "no stable model"


def answered(case, backend, semantics, exact):
    try:
        answers = plp.query(
            plp.parse(generate.source(case)), backend=backend, semantics=semantics, exact=exact
        )
    except plp.ImpossibleEvidence:
        return "impossible evidence"
    except Unsuitable:
        return "refused"
    except plp.InputError as error:
        return "no stable model" if "no stable model" in error.message else str(error)
    found = [answers[generate.show_goal(query)] for query in case.queries]
    return [(a.lower, a.upper) if semantics == "credal" else (a.probability, a.undefined) for a in found]
