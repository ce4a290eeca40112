import csv
import io
import pickle
from collections import namedtuple
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

import plp

TEXT = "from,to,km,probability\nghent,lille,75,0.9\nlille,Le Havre,320.5,0.1\n"
COLUMNS = {
    "from": ["ghent", "lille"],
    "to": ["lille", "Le Havre"],
    "km": [75, 320.5],
    "probability": [0.9, 0.1],
}
ROWS = list(zip(*COLUMNS.values(), strict=True))
ROADS = {"road(ghent,lille,75)": Fraction(9, 10), "road(lille,'Le Havre',320.5)": Fraction(1, 10)}


def listed(program, goal="road(_,_,_)"):
    return {name: answer.probability for name, answer in plp.query(program, goal, exact=True).items()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "data",
    [
        io.StringIO(TEXT),
        io.BytesIO(TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS, index=[7, 3]).convert_dtypes(),
        pl.DataFrame(COLUMNS, strict=False),
        COLUMNS,
        {heading: np.array(column) for heading, column in COLUMNS.items()},
        [dict(zip(COLUMNS, row, strict=True)) for row in ROWS],
        [list(COLUMNS), *ROWS],
        pd.DataFrame(COLUMNS, index=[7, 3]).to_dict(),
        pd.DataFrame(COLUMNS).to_dict("index"),
        pd.DataFrame(COLUMNS).to_dict("series"),
        pd.DataFrame(COLUMNS).to_records(index=False),
        pd.DataFrame(COLUMNS).astype({"km": "float32", "probability": "Float32"}),
        pl.DataFrame(COLUMNS, strict=False).cast({"probability": pl.Float32}),
        (row for _, row in pd.DataFrame(COLUMNS).iterrows()),
        map(namedtuple("Road", "a b km prob")._make, ROWS),
    ],
)
def test_every_kind_of_data_gives_the_same_facts(data):
    assert listed(plp.load_facts("road", data)) == ROADS


def test_columns_by_position_or_by_heading():
    assert listed(plp.load_facts("road", iter(ROWS), -1)) == ROADS
    assert listed(plp.load_facts("road", [row[::-1] for row in ROWS], 0, columns=[3, 2, 1])) == ROADS
    moved = pd.DataFrame(COLUMNS).assign(note=None).iloc[:, ::-1]
    assert listed(plp.load_facts("road", moved, columns=["from", "to", "km"])) == ROADS


def test_values_of_each_type():
    values = [1, True, np.int8(2), 3.0, Decimal("0.5"), "X", "7", date(2024, 5, 1), datetime(2024, 5, 2)]
    shown = ["1", "true", "2", "3", "0.5", "'X'", "'7'", "'2024-05-01'", "'2024-05-02'"]
    assert list(listed(plp.load_facts("v", values), "v(_)")) == [f"v({text})" for text in shown]
    assert listed(plp.load_facts("v", [("a", Fraction(1, 3))], 1), "v(_)") == {"v(a)": Fraction(1, 3)}


def in_every_container(array):
    frames = (
        pd.DataFrame({"a": array}),
        pd.DataFrame({"a": array}, dtype="category"),
        pl.DataFrame({"a": array}),
    )
    return [array, array[:, None], list(array), np.ma.array(array), *frames]


@pytest.mark.parametrize(
    ("array", "shown"),
    [
        (np.float32([0.1, 7, 1e20]), ["0.1", "7", str(10**20)]),
        (
            np.array(["2024-05-01", "2024-05-01T09:30", "2024-05-01T00:00:00.000000001"], "datetime64[ns]"),
            ["'2024-05-01'", "'2024-05-01 09:30:00'", "'2024-05-01 00:00:00.000000001'"],
        ),
        (np.array([Decimal(10**19 + 1), Decimal(10**19 + 2)]), [str(10**19 + 1), str(10**19 + 2)]),
    ],
)
def test_a_value_keeps_its_digits_whatever_holds_it(array, shown):
    for data in in_every_container(array):
        assert list(listed(plp.load_facts("v", data), "v(_)")) == [f"v({text})" for text in shown]


def test_the_delimiter_may_be_stated():
    assert listed(plp.load_facts("road", io.StringIO(TEXT.replace(",", ":")), delimiter=":")) == ROADS


@pytest.mark.parametrize("data", [pl.DataFrame(COLUMNS, strict=False).lazy(), {"a": {1, 2}, "b": [1, 2]}, 3])
@pytest.mark.filterwarnings("ignore:Determining the column names")
def test_data_of_an_unknown_kind(data):
    with pytest.raises(TypeError):
        plp.load_facts("v", data)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pd.DataFrame({"a": ["x", None]}), "2:1: error: this row has no value for 'a'"),
        (pl.DataFrame({"a": [1.0, float("nan")]}), "no value for 'a'"),
        ({"a": [1], "prob": [1.5]}, "1.5 is outside"),
        ({"a": [[1]]}, "a list is not a number or text"),
        ({"a": [1], "b": []}, "differ in length"),
        ({"a": np.ma.array([1, 2], mask=[0, 1])}, "2:1: error: this row has no value for 'a'"),
        (np.ma.array(np.float32([[1, 2]]), mask=[[0, 1]]), "no value for '1'"),
        (np.array([5], "timedelta64[ns]"), "a timedelta64 is not a number or text"),
        ([b"ab"], "a bytes is not"),
        ([{"a", "b"}], "a set is not"),
        ([{"a": 1}, (2,)], "some rows name their values"),
        (pd.DataFrame(COLUMNS).set_index("from").to_dict(), "either set of keys could be the headings"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([3, 4], [1, 0])}, "different orders"),
        ([(1, 2), (3,)], "row 2 of <rows of v> has 1 values"),
    ],
)
def test_faulty_data(data, words):
    with pytest.raises(plp.InputError, match=words):
        plp.load_facts("v", data)


def test_doubtful_data():
    with pytest.warns(plp.PlpWarning, match="probability_column=3"):
        plp.load_facts("road", ROWS)
    with pytest.warns(plp.PlpWarning, match="numbers as text"):
        plp.load_facts("road", csv.DictReader(io.StringIO(TEXT)))


def test_a_program_with_tables_can_be_pickled():
    program = plp.load_facts("road", COLUMNS)
    assert listed(program) == listed(pickle.loads(pickle.dumps(program))) == ROADS
