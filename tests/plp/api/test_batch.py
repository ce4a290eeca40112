"""`CompiledProgram.evaluate`: its inputs in every form, and its gradients."""

import pickle
import tracemalloc
from math import log

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from tests.generate import STRATIFIED, cases, seeded, source

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

WET = "0.3::rain. 0.5::sprinkler. 0.9::windy. wet :- rain ; sprinkler. query(rain)."
DIE = "0.2::die(1); 0.3::die(2); 0.5::die(3). low :- die(1). none :- \\+die(1), \\+die(2), \\+die(3)."


@pytest.fixture(scope="module")
def wet():
    return pickle.loads(pickle.dumps(plp.compile(plp.parse(WET), observable=["wet"])))


def test_the_columns_have_names(wet):
    assert (wet.queries, wet.observables) == (("rain",), ("wet",))
    assert [parameter.head for parameter in wet.parameters] == ["rain", "sprinkler"]


def test_rows_of_evidence(wet):
    batch = wet.evaluate([0.3, 0.5], [[1], [0], [np.nan]])
    assert batch.probabilities[:, 0] == pytest.approx([6 / 13, 0, 0.3])
    assert batch.log_evidence == pytest.approx([log(0.65), log(0.35), 0])


@pytest.mark.parametrize(
    "table", [dict, pd.DataFrame, pl.DataFrame, lambda d: pd.DataFrame(d).convert_dtypes()]
)
def test_columns_by_name_in_any_order_and_with_facts_that_do_not_matter(wet, table):
    probabilities = table({"windy": [0.1, 0.2, 0.3], "sprinkler": [0.0, 0.5, 0.5]})
    evidence = table({"windy": [True, False, None], "not wet": [False, False, None]})
    assert wet.evaluate(probabilities, evidence).probabilities[:, 0] == pytest.approx([1, 6 / 13, 0.3])


def test_labels_count_whatever_carries_them(wet):
    frame = pd.DataFrame({"sprinkler": [0.5, 0.5], "rain": [0.3, 0.3]})
    by_parameter = frame.set_axis(wet.parameters[::-1], axis=1)
    rows = [row for _, row in frame.iterrows()]
    for table in rows[1], rows, frame.to_dict(), frame.to_records(index=False), by_parameter, frame["rain"]:
        assert wet.evaluate(table, pd.Series({"not wet": 0})).probabilities == pytest.approx(6 / 13)


def test_weights_by_name():
    batch = plp.compile(plp.parse(DIE), "low", "none").evaluate()
    for weights in {"none": 1}, pd.Series({"none": 1, "low": 0}), pl.DataFrame({"none": [1], "low": [0]}):
        assert batch.gradient(weights) == pytest.approx(batch.gradient([0, 1]))
    with pytest.raises(plp.InputError, match="not one of the queries"):
        batch.gradient({"high": 1})


def test_a_masked_cell_is_not_observed(wet):
    masked = np.ma.array([[1], [1]], mask=[[0], [1]])
    for evidence in masked, list(masked), {"wet": masked[:, 0]}:
        assert wet.evaluate(evidence=evidence).probabilities[:, 0] == pytest.approx([6 / 13, 0.3])


def test_an_impossible_row_spoils_no_other(wet):
    batch = wet.evaluate([[0, 0], [0.3, 0.5]], {"wet": True})
    assert (batch.log_evidence[0], batch.probabilities[1, 0]) == (-np.inf, pytest.approx(6 / 13))
    assert np.isnan(batch.probabilities[0]).all()
    assert np.isnan(batch.gradient([1])).tolist() == [[True, True], [False, False]]


def test_a_row_replaces_the_programs_evidence_only_where_it_observes():
    model = plp.compile(plp.parse(f"{WET} evidence(wet)."))
    assert model.evaluate().probabilities[:, 0] == pytest.approx([6 / 13])
    assert model.evaluate(evidence=[[None], [0]]).probabilities[:, 0] == pytest.approx([6 / 13, 0])
    assert model.evaluate(evidence={"rain": [1, None]}).probabilities[:, 0] == pytest.approx([1, 6 / 13])


def test_no_head_takes_up_the_slack_even_where_the_heads_sum_to_one():
    batch = plp.compile(plp.parse(DIE), "low", "none").evaluate([[0.1, 0.2, 0.7]])
    assert batch.probabilities.tolist() == [[pytest.approx(0.1), 0]]
    assert batch.gradient([1, 0])[0] == pytest.approx([1, 0, 0])
    assert batch.gradient([0, 1])[0] == pytest.approx([-1, -1, -1])


@pytest.mark.parametrize("backend", ["auto", "sdd"])
@seeded(15)
@given(case=cases(*STRATIFIED, evidence=False), seed=st.integers(0, 99))
def test_gradients_are_finite_differences(backend, case, seed):
    model, random = plp.compile(plp.parse(source(case)), backend=backend), np.random.default_rng(seed)
    at, weights = random.uniform(0.05, 0.3, len(model.parameters)), random.normal(size=len(model.queries))
    steps = 1e-6 * np.eye(len(at))
    rises = model.evaluate(at + steps).probabilities - model.evaluate(at - steps).probabilities
    assert model.evaluate(at).gradient(weights)[0] == pytest.approx(rises @ weights / 2e-6, abs=1e-7)


def test_memory_does_not_grow_with_the_rows():
    model = plp.compile(plp.parse("0.5::f(N) :- between(1,50,N). any :- f(_)."), "any")
    peaks = []
    for rows in 20_000, 80_000:
        tracemalloc.start()
        model.evaluate(np.broadcast_to(0.1, (rows, 50)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_gradient_is_refused_once_its_inputs_have_changed(wet):
    rows = np.array([[0.3, 0.5]])
    batch = wet.evaluate(rows)
    rows += 0.1
    with pytest.raises(plp.InputError, match="have changed"):
        batch.gradient([1])


@pytest.mark.parametrize(
    ("probabilities", "evidence", "message"),
    [
        ([0.1, 0.2, 0.3], None, r"shape \(rows, 2\), not \(1, 3\)"),
        ([[0.1, 0.2], [0.1, 1.5]], None, r"1.5 is outside \[0, 1\], for sprinkler in row 1"),
        ([np.nan, 0.2], None, "nan is outside"),
        (np.ma.array([0.1, 0.2], mask=[1, 0]), None, "nan is outside"),
        ([0.1j, 0.2], None, "must be numbers"),
        (pd.Series([0.1, 0.2], [1, 0]), None, "1 heads no probabilistic clause"),
        (pd.DataFrame({"rain": [0.1, 0.2]}), pd.DataFrame({"wet": [1, 0]}, [1, 0]), "different orders"),
        ({"rian": 0.5}, None, "rian heads no probabilistic clause"),
        ({"rain": ["often"]}, None, "probabilities for rain must be numbers"),
        ([[0.1, 0.2]] * 2, [[1]] * 3, "numbers of rows: 2 and 3"),
        (None, [[0.5]], "must be 1, 0, or NaN"),
        (None, {"sprinkler": [1]}, "not observable"),
    ],
)
def test_mistakes_are_named(wet, probabilities, evidence, message):
    with pytest.raises(plp.InputError, match=message):
        wet.evaluate(probabilities, evidence)


def test_heads_may_pass_one_only_by_rounding():
    model = plp.compile(plp.parse(DIE), "low")
    assert model.evaluate(np.float32([0.1, 0.6, 0.3])).probabilities[0] == pytest.approx([0.1])
    with pytest.raises(plp.InputError, match=r"sum to 1\.1, which is more than 1, for die\(1\) in row 0"):
        model.evaluate([0.2, 0.6, 0.3])
