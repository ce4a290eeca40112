from fractions import Fraction

import pytest
from hypothesis import given

import bn
import plp
from tests import generate, oracle
from tests.generate import UNSTRATIFIED, acyclic, cases, even_cycles, seeded

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

CASES = cases(*UNSTRATIFIED, even_cycles, even_cycles, acyclic, constraints=True)
UNDECIDED = plp.parse("0.3::a. 0.2::b. p :- a, not q. q :- a, not p. p :- b.")


def belief(case, **options):
    return plp.belief(plp.parse(generate.source(case)), *map(generate.show_goal, case.queries), **options)


def configuration(values):
    words = tuple(str(value).lower() for value in values)
    return words if len(words) > 1 else words[0]


def count_comparisons(strategy, examples, compare):
    """Compare on each case that the oracle answers. plp must refuse the others, and for the same reason."""
    compared = []

    @seeded(examples)
    @given(strategy)
    def check(case):
        try:
            expected = oracle.masses(case)
        except (oracle.Impossible, oracle.Inconsistent) as refusal:
            words = "probability 0" if isinstance(refusal, oracle.Impossible) else "no stable model"
            with pytest.raises(plp.InputError, match=words):
                belief(case)
        else:
            compare(case, expected)
            compared.append(case)

    check()
    return len(compared)


def test_masses_equal_the_oracle():
    def compare(case, expected):
        expected = {frozenset(map(configuration, focal)): mass for focal, mass in expected.items()}
        assert bn.loads(bn.dumps(belief(case, exact=True))).masses == expected
        assert belief(case).masses == pytest.approx({focal: float(mass) for focal, mass in expected.items()})

    assert count_comparisons(CASES, 30, compare) >= 12


def test_belief_and_plausibility_are_the_credal_bounds():
    """Given evidence, the Fagin-Halpern bounds are."""

    def compare(case, _):
        observed = {generate.show_atom(atom): str(sign).lower() for atom, sign in case.evidence}
        asked = dict.fromkeys([*case.queries[:4], *(((atom, True),) for atom, _ in case.evidence)])
        bare = case._replace(queries=tuple(asked), evidence=())
        prior = plp.query(plp.parse(generate.source(bare)), semantics="credal", exact=True)
        posterior = plp.query(plp.parse(generate.source(case)), semantics="credal", exact=True)
        masses = belief(bare, exact=True)
        network = bn.BeliefNetwork.from_assignment(masses)
        conditioned = network.condition(observed, rule="fagin-halpern", exact=True)
        for name in map(generate.show_goal, case.queries[:4]):
            for found, answer in (masses.marginal(name), prior[name]), (conditioned[name], posterior[name]):
                assert (found.belief("true"), found.plausibility("true")) == (answer.lower, answer.upper)

    strategy = cases(even_cycles, even_cycles, generate.game, constraints=True)
    assert count_comparisons(strategy, 25, compare) >= 10


def test_evidence_conditions_by_dempsters_rule():
    given_q = plp.belief(UNDECIDED, "b", evidence={"q": False}, exact=True)
    network = bn.BeliefNetwork.from_assignment(plp.belief(UNDECIDED, "b", "q", exact=True))
    assert given_q.masses == network.condition({"q": "false"}, rule="dempster", exact=True)["b"].masses
    assert given_q.belief("true") == Fraction(1, 5)


def test_an_atom_with_variables_stands_for_its_instances():
    masses = plp.belief(plp.parse("0.5::a(X) :- between(1,10,X)."), "a(_)")
    assert list(masses.variables) == [f"a({number})" for number in range(1, 11)]
    assert list(masses.masses.values()) == [2**-10] * 2**10


def test_too_many_atoms_are_refused():
    with pytest.raises(plp.LimitError, match="13 atoms are too many"):
        plp.belief(plp.parse("0.5::a(X) :- between(1,13,X)."), "a(_)")


def test_no_atom_is_refused():
    with pytest.raises(plp.InputError, match="no atom"):
        plp.belief(UNDECIDED)
