from fractions import Fraction as F

import pytest

import bn

AB = {"A": ["a0", "a1"], "B": ["b0", "b1"]}
DIAGONAL = [("a0", "b0"), ("a1", "b1")]
M = bn.BasicAssignment(AB, [(DIAGONAL, "1/2"), (("a0", "b1"), "1/4"), (..., "1/4")])


def test_a_set_can_be_smaller_than_the_join_of_its_projections():
    diagonal = bn.Subset(AB, DIAGONAL)
    assert diagonal.project("A").join(diagonal.project("B")) == bn.Subset(AB, ...) != diagonal
    assert list(diagonal.join(bn.Subset(AB, {"A": "a1"}))) == [("a1", "b1")]
    assert list(diagonal.project("B", "A")) == [("b0", "a0"), ("b1", "a1")]
    assert not diagonal.join(bn.Subset(AB, ("a0", "b1")))


def test_every_way_to_write_a_set_means_the_same():
    ways = [{"A": "a0"}, {"B": ["b1", "b0"], "A": ["a0"]}, {("a0", "b0"), ("a0", "b1")}]
    for event in [*ways, bn.Subset({"A": ["a1", "a0"]}, "a0")]:
        assert (M.mass(event), M.belief(event), M.plausibility(event)) == (0, F(1, 4), 1)
    assert M.plausibility([]) == M.belief({}) == 0


def test_pignistic_probabilities_share_each_mass_equally():
    assert list(M.pignistic().values()) == [F(5, 16), F(5, 16), F(1, 16), F(5, 16)]
    assert M.marginal("A").pignistic() == {"a0": F(5, 8), "a1": F(3, 8)}


def test_floats_stay_floats_and_fractions_stay_exact():
    floats = bn.BasicAssignment({"A": AB["A"]}, {"a0": 0.25, ...: 0.75})
    assert type(floats.belief("a1")) is type(floats.compose(M).belief(...)) is float
    half_in_case_b = M.compose(bn.BasicAssignment({"A": AB["A"]}, {"a0": 1.0}))
    assert {type(mass) for mass in half_in_case_b.masses.values()} == {float}
    assert type(M.belief([])) is type(M.compose(M).belief(...)) is F


def test_variables_and_values_are_matched_by_name():
    turned = bn.BasicAssignment(
        {"B": ["b1", "b0"], "A": ["a1", "a0"]}, [(bn.Subset(AB, s), m) for s, m in M.masses.items()]
    )
    assert turned == M
    assert hash(turned) == hash(M)
    assert M.marginal("A").compose(turned) == M
    with pytest.raises(bn.BeliefError, match="variable A has the values"):
        M.compose(bn.BasicAssignment({"A": ["a0", "other"]}, {...: 1}))


def test_zadehs_example():
    frame = {"D": ["meningitis", "concussion", "tumour"]}
    one = bn.BasicAssignment(frame, {"meningitis": "0.99", "tumour": "0.01"})
    two = bn.BasicAssignment(frame, {"concussion": "0.99", "tumour": "0.01"})
    assert one.combine(two).masses == {frozenset(["tumour"]): 1}
    assert one.conflict(two) == F("0.9999")
    with pytest.raises(bn.BeliefError, match="total conflict"):
        one.combine(bn.BasicAssignment(frame, {"concussion": 1}))


def test_bounds_on_a_joint_event():
    bounds = M.condition({"B": "b1"}, "fagin-halpern")
    assert (bounds.belief({"A": "a0"}), bounds.plausibility({"A": "a0"})) == (F(1, 4), 1)


def test_rounded_masses_are_rescaled_and_repeated_sets_summed():
    m = bn.BasicAssignment({"A": AB["A"]}, [("a0", "0.3333333"), ("a1", "0.3333333"), ("a1", "0.3333333")])
    assert m.intervals() == {"a0": (F(1, 3), F(1, 3)), "a1": (F(2, 3), F(2, 3))}


def test_a_graph_must_fit_the_assignment():
    with pytest.raises(bn.BeliefError, match="leaves out B"):
        M.factorises({"A": []})
    with pytest.raises(bn.BeliefError, match="running intersection"):
        M.is_decomposable([["A"], ["B"], ["A", "B"]])


def test_names_are_not_markup():
    m = bn.BasicAssignment({"[red]": ["<b>", "[/x] :smile:"]}, {"<b>": 1})
    assert "[red]" in str(m)
    assert "{[/x] :smile:}" in str(m)
    assert "{&lt;b&gt;}" in m._repr_html_()


@pytest.mark.parametrize("given", [["a0"], [("A", "a0")], "a0", None, 3])
def test_observations_that_are_no_mapping_are_refused(given):
    with pytest.raises(bn.BeliefError, match="observations map variables to values"):
        M.condition(given)


def test_an_exact_mass_of_any_length_can_be_printed():
    tiny = F(1, 10**5000)
    rare = bn.BasicAssignment({"A": AB["A"]}, {"a0": tiny, ...: 1 - tiny}).marginal("A")
    assert all("0" * 5000 in str(shown) for shown in (rare.belief("a0"), rare.masses, rare.intervals()))
