"""One suite for every exact backend: on random programs, each gives the oracle's answers."""

from functools import cache
from itertools import chain, product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from backends.protocol import Unsuitable
from tests import generate, oracle
from tests.backends.ways import FAVOURED, VTREES, forced
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded

COMPLETE = ["clingo", "auto", *VTREES, *FAVOURED]
ACYCLIC = [generate.acyclic, generate.bayesian_network, generate.hidden_markov]
# What each method promises to take, by the families alone. No refusal is excused.
TAKEN = [
    *product([*COMPLETE, "jtree"], STRATIFIED + UNSTRATIFIED),
    *product(["sweep"], STRATIFIED),
    *product(["independence"], ACYCLIC),
]

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


@pytest.mark.parametrize(("way", "family"), TAKEN)
@seeded(8)
@given(data=st.data())
def test_well_founded_marginals(way, family, data):
    case = data.draw(cases(family))
    with forced(way) as backend:
        check(
            generate.extreme(case, Random(0)) if data.draw(st.booleans()) else case, backend, "well-founded"
        )


@pytest.mark.parametrize("way", ["sdd", "clingo", "auto"])
@pytest.mark.parametrize("family", UNSTRATIFIED)
@seeded(15)
@given(data=st.data())
def test_credal_bounds(way, family, data):
    with forced(way) as backend:
        check(data.draw(cases(family, constraints=True)), backend, "credal")


@pytest.mark.parametrize("backend", ["sdd", "clingo", "auto", "jtree", "sweep"])
@seeded(15)
@given(case=cases(*STRATIFIED))
def test_both_bounds_of_a_stratified_program_are_its_probability(backend, case):
    marginals = expected(case, "well-founded")
    if not isinstance(marginals, str):
        assert oracle.bounds(case) == [(probability, probability) for probability, _ in marginals]
    check(case, backend, "credal")


@pytest.mark.parametrize(
    ("backend", "semantics", "text"),
    [
        *product(
            ["jtree", "sweep", "independence"],
            ["credal"],
            ["p :- a, \\+q. q :- \\+p. :- p, \\+a.", "p :- a, \\+q. q :- \\+a, \\+p."],
        ),
        *product(["sweep", "independence"], ["well-founded"], ["p :- a, \\+q. q :- \\+p."]),
    ],
)
def test_a_method_refuses_what_it_does_not_take(backend, semantics, text):
    with pytest.raises(Unsuitable, match="--backend"):
        plp.query(plp.parse(f"0.5::a. {text}"), "p", backend=backend, semantics=semantics)


@seeded(40)
@given(case=cases(*ACYCLIC, evidence=False), random=st.randoms(use_true_random=True))
def test_a_lone_conjunction_is_weighed_as_evidence(case, random):
    atoms = [head for clause in oracle.ground(case.clauses) for head in clause.heads]
    goals = tuple((random.choice(atoms), random.random() < 0.6) for _ in range(4))
    check(generate.extreme(case, random)._replace(queries=(goals,)), "jtree", "well-founded")


def check(case, backend, semantics):
    if difference(case, backend, semantics):
        case = generate.smallest(case, lambda part: difference(part, backend, semantics))
        pytest.fail(f"{generate.source(case)}\n{difference(case, backend, semantics)}", pytrace=False)


def difference(case, backend, semantics):
    wanted = expected(case, semantics)
    for exact in (True, False):
        found = answered(case, backend, semantics, exact)
        if found != wanted and (exact or not is_close(found, wanted)):
            return f"{backend}, {semantics}, {exact=}\nexpected {wanted}\nfound    {found}"
    return None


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
