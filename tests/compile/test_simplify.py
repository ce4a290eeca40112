"""The simplifier keeps the meaning, whichever way it takes its steps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from backends import planner
from backends.protocol import Settings
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program import searches
from compile.program.ragged import Ragged
from plp.grounding.grounder import ground_as_written
from plp.grounding.options import GroundingOptions
from tests import oracle
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded, show_goal, source

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


@pytest.mark.parametrize("at_scale", [False, True])
@seeded(60)
@given(case=cases(*STRATIFIED, *UNSTRATIFIED, evidence=False), merge=st.booleans())
def test_a_simplified_program_has_the_same_marginals(at_scale, case, merge):
    raw = ground_as_written(plp.parse(source(case)), GroundingOptions(), Monitor())
    with pytest.MonkeyPatch.context() as patch:
        if at_scale:
            patch.setattr("compile.passes.simplify.MANY", 1)
            patch.setattr(searches, "WORTH_SCIPY", 0)
        simple = simplify(raw, merge=merge)
    found = planner.solve(simple, Settings(exact=True), Monitor(), "clingo")[1]
    by_name = dict(zip([query.name for query in simple.queries], found, strict=True))
    assert [by_name[show_goal(query)] for query in case.queries] == oracle.marginals(case), source(case)
    certain = {rule.heads[0] for rule in simple.rules if rule.choice is None and not rule.body}
    assert not any(abs(literal) in certain for rule in simple.rules for literal in rule.body)


def test_ragged_rows_are_taken_grouped_and_filtered():
    rows = Ragged.of([[1, 2], [], [3], [4, 5, 6]])
    assert rows.take(np.array([3, 1, 0, 3])).tuples() == [(4, 5, 6), (), (1, 2), (4, 5, 6)]
    assert rows.keep(rows.values % 2 == 0).tuples() == [(2,), (), (), (4, 6)]
    assert Ragged.grouped(rows.values % 3, rows.owners, 4).tuples() == [(2, 3), (0, 3), (0, 3), ()]
    assert rows.positions.tolist() == [0, 1, 0, 0, 1, 2]
