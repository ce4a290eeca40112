"""The passes over tables give what the passes over lists of rules give."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from compile.monitor import Monitor
from compile.passes import propagation
from compile.passes.simplify import simplify
from compile.program import dependency
from compile.program.ragged import Ragged
from compile.program.structure import is_stratified
from plp.grounding.grounder import ground_as_written
from plp.grounding.options import GroundingOptions
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded, source

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


@pytest.mark.parametrize("at_scale", [False, True])
@seeded(100)
@given(case=cases(*STRATIFIED, *UNSTRATIFIED, constraints=True), flags=st.tuples(*[st.booleans()] * 3))
def test_a_table_is_simplified_as_a_list_is(at_scale, case, flags):
    raw = ground_as_written(plp.parse(source(case)), GroundingOptions(stable=True), Monitor())
    options = dict(zip(("stable", "merge", "keep_choices"), flags, strict=True))
    expected = simplify(raw, **options)
    with pytest.MonkeyPatch.context() as patch:
        if at_scale:
            patch.setattr(propagation, "MANY", 1)
            patch.setattr(dependency, "WORTH_SCIPY", 0)
        found = simplify(replace(raw, rules=raw.table), **options)
        assert is_stratified(found) == is_stratified(replace(found, rules=list(found.rules)))
    assert {rule[:3] for rule in found.rules} == {rule[:3] for rule in expected.rules}, source(case)
    assert (len(found.rules), found.targets) == (len(expected.rules), expected.targets)


def test_ragged_rows_are_taken_grouped_and_filtered():
    rows = Ragged.of([[1, 2], [], [3], [4, 5, 6]])
    assert rows.take(np.array([3, 1, 0, 3])).tuples() == [(4, 5, 6), (), (1, 2), (4, 5, 6)]
    assert rows.keep(rows.values % 2 == 0).tuples() == [(2,), (), (), (4, 6)]
    assert Ragged.grouped(rows.values % 3, rows.owners, 4).tuples() == [(2, 3), (0, 3), (0, 3), ()]
    assert rows.positions.tolist() == [0, 1, 0, 0, 1, 2]
