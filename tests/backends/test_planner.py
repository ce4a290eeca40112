"""Which method the planner picks, and what it says when none will do."""

from itertools import combinations

import pytest

import plp
from backends import bounds, planner
from backends.planner import planning
from backends.protocol import Settings
from compile.monitor import Monitor
from plp.experiments.families import FAMILIES
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions

CHAIN = """0.5::on(0). 0.9::on(U) :- between(1,1200,U), T is U-1, on(T).
0.1::on(U) :- between(1,1200,U), T is U-1, \\+on(T). query(on(1200))."""
HOPS = """0.5::e(A,B) :- between(1,12,A), between(1,12,B), A \\= B.
hop(A,C) :- e(A,B), e(B,C). query(hop(_,_))."""
UNDECIDED = "0.3::r. p :- r, \\+q. q :- r, \\+p. query(p)."


def entangled(count):
    """Every pair of some facts has an observed effect, which no exact method can take apart."""
    pairs = list(combinations(range(count), 2))
    lines = [f"0.5::a({i})." for i in range(count)]
    lines += [f"0.{n % 9 + 1}::e({n}) :- a({i}). 0.5::e({n}) :- a({j})." for n, (i, j) in enumerate(pairs)]
    return plp.parse("\n".join([*lines, *(f"evidence(e({n}))." for n in range(len(pairs))), "query(a(0))."]))


def test_each_kind_of_program_goes_to_its_method():
    sensed = (
        "0.8::seen(T) :- on(T). 0.3::seen(T) :- between(0,1200,T). evidence(seen(T)) :- between(0,1200,T)."
    )
    assert plp.query(plp.parse("0.5::a. b :- \\+a. query(b).")).backend == "sdd"
    assert plp.query(plp.parse(HOPS)).backend == "independence"
    assert plp.query(plp.parse(CHAIN + sensed)).backend == "jtree"


def test_a_wide_program_over_few_choices_is_answered_without_a_junction_tree():
    closure = """0.5::link(A,B) :- between(1,6,A), between(1,6,B), A < B.
        joined(A,B) :- link(A,B) ; joined(B,A). joined(A,C) :- joined(A,B), joined(B,C)."""
    answers = plp.query(plp.parse(closure), "joined(1,6)")
    assert answers.backend in ("sdd", "sweep")
    assert answers["joined(1,6)"].probability == pytest.approx(
        plp.query(
            plp.parse(closure + "r(1). r(B) :- r(A), (link(A,B) ; link(B,A))."), "r(6)", backend="jtree"
        )["r(6)"].probability
    )


def test_a_very_unlikely_atom_on_a_cycle_keeps_its_digits():
    ring = "".join(f"1e-9::r({i}) :- r({j}).\n" for i in range(12) for j in ((i + 1) % 12, (i - 1) % 12))
    answers = plp.query(plp.parse(ring + "0.5::r(0)."), "r(6)")
    assert answers["r(6)"].probability == pytest.approx(1e-54, rel=1e-9, abs=0)


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
def test_a_small_negative_cycle_does_not_take_the_rest_from_jtree():
    answers = plp.query(plp.parse(CHAIN + "p :- on(1200), \\+q. q :- \\+p. query(p)."))
    assert "jtree" in answers.backend
    assert (answers["p"].probability, answers["p"].undefined) == pytest.approx((0, 0.5))


def test_only_the_queries_that_need_it_are_compiled_with_guesses():
    answers = plp.query(
        plp.parse(CHAIN + UNDECIDED + "p :- r, \\+s. s :- \\+p. q :- r, s."), semantics="credal"
    )
    assert answers.backend in ("jtree+sdd", "independence+sdd")
    assert [(a.lower, a.upper) for a in answers.values()] == [(0.5, 0.5), (0, 0.3)]


def test_imprecise_evidence_widens_the_bounds_of_an_independent_part():
    answers = plp.query(plp.parse(CHAIN + UNDECIDED), evidence={"p": True}, semantics="credal")
    assert (answers["on(1200)"].lower, answers["on(1200)"].upper) == (0, 1)


def test_an_independent_part_without_a_stable_model_is_still_found():
    with pytest.raises(plp.InputError, match="no stable model"):
        plp.query(plp.parse(CHAIN + "0.1::r. p :- r, \\+p."), semantics="credal")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(bounds, "EXACT_PATIENCE", 1.5)
    monkeypatch.setattr(bounds, "BOUNDS_PATIENCE", 0.2)
    monkeypatch.setattr(planning, "WORRYING", 0.002)
    monkeypatch.setattr(planning, "PATIENCE_FOR_A_LITERAL", 0)


@pytest.mark.usefixtures("impatient")
def test_out_of_reach_is_said_early_and_then_for_good_of_the_answer_to_blame():
    with (
        pytest.warns(plp.PlpWarning, match="may be out of reach"),
        pytest.raises(
            plp.LimitError,
            match=r"at width \d+.*\nIt is the answer to a\(0\) that.*\n.*--within.*\n.*--backend sample",
        ),
    ):
        plp.query(entangled(36) + plp.parse("0.5::easy. query(easy)."))


@pytest.mark.usefixtures("impatient")
def test_answers_that_are_easy_alone_do_not_fail_together():
    pairs = list(combinations(range(45), 2))
    lines = [f"0.5::a({i}). 0.5::b({i})." for i in range(45)]
    lines += [
        f"x({i}) :- a({i}). x({i}) :- b({i}), y({i}). y({i}) :- x({i}). y({i}) :- b({i})." for i in range(45)
    ]
    lines += [f"both({i},{j}) :- x({i}), x({j}). query(both({i},{j}))." for i, j in pairs]
    answers = plp.query(plp.parse("\n".join(lines)), evidence={"a(0)": False})
    assert [float(answers[f"both({i},{j})"]) for i, j in pairs] == pytest.approx(
        [0.75 * (0.75 if i else 0.5) for i, _ in pairs]
    )


def test_the_rows_of_a_deterministic_table_are_not_factored_apart(tmp_path):
    (path := tmp_path / "gates.bif").write_text(FAMILIES["bn-gates"].text(100, 0))
    monitor = Monitor()
    planner.solve(ground(plp.load(path), GroundingOptions(merge=True)), Settings(), monitor)
    assert {stage.details["variables"] for stage in monitor.stages if stage.name == "jtree: translate"} == {
        100
    }
