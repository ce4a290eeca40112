"""Every interval on the way must hold the enumerated answer, and the last must be that answer."""

import random
import re
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import plp
from backends import bounds, planner
from backends.bounds import narrowing
from backends.bounds.narrowing import Narrowing
from backends.protocol import Interval, Marginal, Settings
from compile.monitor import Monitor
from compile.passes.relaxing import Claims
from plp.commands.main import main
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.runtime.supervisor import CAN_FORK
from plp.tasks.answers import canonical
from tests import generate, oracle
from tests.generate import STRATIFIED, cases, seeded

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

RING = """
meets(P,Q) :- between(0,99,P), (Q is (P + 1) mod 100 ; Q is (P + 99) mod 100).
0.1::immune(P) :- between(0,99,P).
0.2::ill(P) :- between(0,99,P), not immune(P).
0.6::ill(P) :- meets(P,Q), ill(Q), not immune(P).
query(ill(0)).
"""


def grounded(text):
    return ground(plp.parse(text), GroundingOptions(merge=True), Monitor())


def lattice(size):
    """Whether current gets from one corner to the other, which is `fed(goal)`."""
    rng, lines = random.Random(size), []
    for x, y in product(range(size), repeat=2):
        ends = [(x + 1, y)] * (x + 1 < size) + [(x, y + 1)] * (y + 1 < size)
        lines += [f"{rng.randint(60, 90) / 100}::line(n({x},{y}),n({a},{b}))." for a, b in ends]
    lines += ["fed(n(0,0)). fed(Y) :- fed(X), (line(X,Y) ; line(Y,X))."]
    return "\n".join([*lines, f"fed(goal) :- fed(n({size - 1},{size - 1})). query(fed(goal))."])


def expected_by_name(case):
    names = [canonical(generate.show_goal(query)) for query in case.queries]
    return dict(zip(names, (true for true, _ in oracle.marginals(case)), strict=True))


@pytest.mark.parametrize("family", STRATIFIED)
@seeded(8)
@given(data=st.data(), rng=st.randoms(use_true_random=True))
def test_any_core_bounds_the_answers(family, data, rng):
    case = data.draw(cases(family, evidence=False))
    expected, program = expected_by_name(case), grounded(generate.source(case))
    claims, share = Claims(program), rng.choice([0.6, 0.85, 0.95])
    goals = np.array([query.atom + shift for query in program.queries for shift in (0, claims.span)])
    core = np.union1d(goals, [claim for claim in range(1, 2 * claims.span) if rng.random() < share])
    core = core[core != claims.span].astype(int)
    _, results = planner.solve(claims.relaxed(core, goals), Settings(exact=True), Monitor())
    for query, lower, upper in zip(program.queries, results[::2], results[1::2], strict=True):
        assert lower[0] <= expected[query.name] <= upper[0], generate.source(case)


@pytest.mark.parametrize("family", STRATIFIED)
@seeded(4)
@given(data=st.data(), rng=st.randoms(use_true_random=True))
def test_every_interval_holds_the_answer_and_they_narrow_to_it(family, data, rng):
    case = data.draw(cases(family))
    case = case._replace(queries=case.queries[-2:])
    case = generate.extreme(case, rng) if rng.random() < 0.3 else case
    text = generate.source(case)
    try:
        expected = expected_by_name(case)
    except oracle.Impossible:
        with pytest.raises(plp.ImpossibleEvidence):
            bounds.best_bounds(grounded(text), 100, Monitor())
        return
    program = grounded(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(narrowing, "FIRST_CORE", 1)
        patch.setattr(narrowing, "MOST_GROWTH", 1.5)
        patch.setattr(narrowing, "FIRST_SAMPLING", 1e-5)
        search = Narrowing(program, Settings(exact=True), None, "auto", Monitor())
        while not search.is_done:
            search.step()
            for query, result in zip(program.queries, search.results, strict=True):
                lower, upper = result if isinstance(result, Interval) else [result.probability] * 2
                assert lower <= expected[query.name] <= upper, text


@pytest.fixture
def only_bounds(monkeypatch):
    """Exact inference gives up at once, as it does on a program that is too hard."""

    def refuse(contest, _):
        contest._refusal = plp.LimitError("exact inference is out of reach")
        raise contest._refusal

    monkeypatch.setattr(bounds._Contest, "_exactly", refuse)


@pytest.mark.parametrize("evidence", [{}, {"ill(1)": True, "ill(98)": False}])
def test_bounds_stop_at_the_width_that_is_asked_for(evidence, request):
    program = plp.parse(RING)
    truth = plp.query(program, evidence=evidence)["ill(0)"].probability
    request.getfixturevalue("only_bounds")
    answer = plp.query(program, evidence=evidence, within=0.05)["ill(0)"]
    assert (answer.inexact, answer.probability) == (True, None)
    assert answer.lower <= truth <= answer.upper <= answer.lower + 0.05


@pytest.mark.usefixtures("only_bounds")
def test_a_relative_width_bounds_a_rare_event():
    text = "".join(f"{Fraction(1, 10**7 * 2**n)}::a({n}). 1e-6::b({n}). " for n in range(60))
    answer = plp.query(plp.parse(text + "top :- a(N), b(N)."), "top", within="50%")["top"]
    assert answer.lower <= 2e-13 <= answer.upper * (1 + 1e-9) <= 1.5 * answer.lower


def test_an_exact_answer_has_both_bounds():
    answer = plp.query(plp.parse("0.3::a."), "a", within=0.1)["a"]
    assert (answer.lower, answer.probability, answer.upper, answer.inexact) == (0.3, 0.3, 0.3, False)


@pytest.mark.usefixtures("only_bounds")
def test_a_limit_carries_the_known_answers_and_bounds_on_the_rest(monkeypatch):
    monkeypatch.setattr(bounds, "BOUNDS_PATIENCE", 0.8)
    with pytest.raises(plp.LimitError, match="out of reach") as caught:
        plp.query(plp.parse(lattice(14) + "0.25::easy. query(easy)."))
    easy, hard = caught.value.best["easy"], caught.value.best["fed(goal)"]
    assert (easy.probability, easy.inexact, hard.probability, hard.inexact) == (0.25, False, None, True)
    assert 0 < hard.lower < hard.upper < 1
    with pytest.raises(TypeError, match="no single one"):
        float(hard)


@pytest.mark.skipif(not CAN_FORK, reason="the command's worker must inherit the patches")
@pytest.mark.usefixtures("only_bounds")
def test_the_command_labels_what_it_knows_at_a_limit_and_exits_with_3(monkeypatch, tmp_path):
    monkeypatch.setattr(bounds, "PATIENCE_FOR_A_WIDTH", 0.5)
    (path := tmp_path / "hard.plp").write_text(lattice(14) + "0.25::easy. query(easy).")
    result = CliRunner().invoke(main, ["query", str(path), "--within", "0.1%", "--exact"])
    assert result.exit_code == 3
    assert re.fullmatch(r"fed\(goal\):\t\[.*, .*\]\t\(bounds: .*\)\neasy:\t1/4\n", result.stdout)
    assert "not come within 0.1%" in result.stderr
    assert "Only bounds are known of 1 of the 2 answers." in result.stderr
    assert "use --backend sample in place of --within and --exact." in result.stderr


def test_a_budget_gives_bounds_or_the_answer():
    assert bounds.best_bounds(grounded(lattice(14)), 0, Monitor()) == [Interval(0, 1)]
    found = bounds.best_bounds(grounded("0.5::a. 0.5::b. c :- a, b. query(c)."), 1, Monitor())
    assert found == [Marginal(0.25)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": -1}, "the width must be"),
        ({"within": "nan"}, "the width must be"),
        ({"within": "five%"}, "the width must be"),
        ({"within": 0.1, "backend": "sample"}, "no certain bounds"),
        ({"within": 0.1, "semantics": "credal"}, "well-founded"),
    ],
)
def test_a_width_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(plp.InputError, match=message):
        plp.query(plp.parse("0.3::a."), "a", **options)
