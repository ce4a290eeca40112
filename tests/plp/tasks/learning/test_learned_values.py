"""What is learned is right: against enumeration, against counting, and against ProbLog."""

import itertools
import math
import random
import subprocess
import sys

import pytest

import plp
from backends import planner
from plp.tasks.learning import expectation, parts
from tests.plp.tasks.learning import reference
from tests.terminal import run

pytestmark = pytest.mark.filterwarnings("ignore:.*no example bears", "ignore:.*occurs only once")


def learn(text, examples, **options):
    return plp.learn(plp.parse(text), examples, **options)


def values(learned):
    return [parameter.probability for parameter in learned.parameters]


def random_case(seed):
    generator = random.Random(seed)
    atoms, clauses = reference.random_program(generator)
    worlds = list(reference.worlds(clauses))
    truth = reference.distributions(clauses, (generator.uniform(0.2, 0.45) for _ in itertools.count()))
    weights, models = zip(*reference.weighted(worlds, truth), strict=True)
    seen = {atom: generator.choice([0, 0.3, 0.7, 1, 1]) for atom in atoms} | {atoms[-1]: 0.8}
    drawn = generator.choices(models, weights, k=25)
    examples = [{a: a in true for a in atoms if generator.random() < seen[a]} for true in drawn]
    return clauses, worlds, examples


@pytest.mark.parametrize("seed", range(30))
def test_the_fit_is_a_peak_of_the_true_likelihood(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(parts, "DENSE", 2)  # every example is then cut out on its own
    if seed % 5 < 2:
        monkeypatch.setattr(parts, "WORTH_PACKING", 0)  # and all small shapes are laid side by side
    clauses, worlds, examples = random_case(seed)
    learned = learn(reference.text(clauses), examples, restarts=0, backend="sdd" if seed % 2 else "auto")

    def likelihood(rows):
        return reference.log_likelihood(reference.weighted(worlds, rows), examples)

    rows = reference.distributions(clauses, values(learned))
    assert learned.converged
    assert learned.log_likelihood == pytest.approx(likelihood(rows), abs=1e-6)
    for number, (clause, row) in enumerate(zip(clauses, rows, strict=True)):
        movable = 2 if len(clause.heads) == 1 or row[-1] < 1e-9 else 3
        for giver, taker in () if clause.fixed else itertools.permutations(range(movable), 2):
            moved, step = list(row), min(row[giver], 1e-3)
            moved[giver], moved[taker] = row[giver] - step, row[taker] + step
            assert likelihood([*rows[:number], moved, *rows[number + 1 :]]) <= learned.log_likelihood + 1e-4


@pytest.mark.filterwarnings("ignore:.*not converged")
@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_never_falls(seed):
    clauses, _, examples = random_case(seed)
    text = reference.text(clauses)
    found = [learn(text, examples, restarts=0, max_iterations=n).log_likelihood for n in range(10)]
    assert all(later >= earlier - 1e-9 for earlier, later in itertools.pairwise(found))
    assert found[-1] > found[0]


def test_complete_data_is_counted_in_one_pass_however_wide():
    # Every pair of 40 causes has a common effect, so no exact method could compile this whole.
    text = "t(_)::cause(X) :- between(1,40,X). t(_)::effect(X,Y) :- cause(X), cause(Y)."
    pairs = list(itertools.combinations(range(1, 41), 2))
    examples = [
        {f"cause({x})": x <= n for x in range(1, 41)}
        | {f"effect({x},{y})": x == 1 and y <= n for x, y in pairs}
        for n in (5, 11)
    ]
    learned = learn(text, examples)
    assert (learned.iterations, learned.converged) == (1, True)
    assert [(p.count, p.trials) for p in learned.parameters] == [(16, 80), (4 + 10, 10 + 55)]


def test_complete_data_on_variables_with_many_values_takes_one_pass():
    # Only the value that holds is named, and the table of z has too many parents to compile whole.
    parents = "abcdef"
    rows = list(itertools.product(range(3), repeat=len(parents)))
    text = "".join(f"t(_)::{p}(0); t(_)::{p}(1); t(_)::{p}(2).\n" for p in parents)
    text += "t(_,A,B,C,D,E,F)::z(no); t(_)::z(yes) :- a(A), b(B), c(C), d(D), e(E), f(F)."
    seen = [(rows[0], "no"), (rows[0], "yes"), (rows[0], "yes"), *((row, "yes") for row in rows[1:])]
    learned = learn(text, [dict(zip(parents, row, strict=True)) | {"z": z} for row, z in seen])
    assert learned.iterations == 1
    assert values(learned)[18:22] == pytest.approx([1 / 3, 2 / 3, 0, 1])


def test_a_part_that_is_too_wide_is_taken_example_by_example(monkeypatch):
    def build(request, *others):
        if len(request.program.rules) > 12:
            raise plp.LimitError("too wide")
        return usual(request, *others)

    monkeypatch.setattr(expectation, "NEVER_WIDE", 0)
    monkeypatch.setattr(parts, "RARE", 0)
    text = "t(_)::fit(X). t(0.7)::pair(X,Y) :- fit(X), fit(Y)."
    pairs = [f"pair({x},{y})" for x, y in itertools.combinations(range(5), 2)]
    examples = [{a: n % 3 == 0, pairs[n - 1]: n % 2 == 0, pairs[n - 2]: False} for n, a in enumerate(pairs)]
    whole, usual = learn(text, examples), planner.build
    monkeypatch.setattr(planner, "build", build)
    assert learn(text, examples).log_likelihood == pytest.approx(whole.log_likelihood)
    with pytest.raises(plp.LimitError, match="too wide"):
        learn(text, [*examples, dict.fromkeys(pairs, True)])


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("{0}::h. {1}::x(K) :- h, between(1,4,K). {2}::x(K) :- \\+h, between(1,4,K).", []),
        (
            "{0}::x(K) :- between(1,4,K). {1}::x(K) :- between(1,4,K), J is K mod 4 + 1, x(J). "
            "{2}::x(K) :- between(1,4,K), J is (K + 2) mod 4 + 1, x(J).",
            ["x(4)"],
        ),
    ],
    ids=["hidden", "cyclic"],
)
def test_known_parameters_are_recovered_from_samples(text, hidden, tmp_path):
    truth = [0.3, 0.7, 0.2]
    (tmp_path / "true.plp").write_text(text.format(*truth))
    (tmp_path / "model.plp").write_text(text.format("t(0.5)", "t(0.6)", "t(0.4)"))
    asked = " ".join(f"-q x({k})" for k in range(1, 5) if f"x({k})" not in hidden)
    for form, name in ("csv", "a.csv"), ("examples", "a.ev"):
        (tmp_path / name).write_text(
            run(f"sample {tmp_path}/true.plp {asked} -n 20000 --seed 1 --format {form}").stdout
        )
        assert values(plp.learn(plp.load(tmp_path / "model.plp"), tmp_path / name)) == pytest.approx(
            truth, abs=0.03
        )


def test_a_choice_counts_only_where_its_body_holds():
    # One step from an even start, where P(a | c false) = 1/3.
    examples = [{"c": True}, {"c": False}]
    with pytest.warns(plp.PlpWarning, match="not converged"):
        (parameter,) = learn("0.5::a. t(0.5)::c :- a.", examples, max_iterations=0).parameters
    assert (parameter.count, parameter.trials) == pytest.approx((1, 1 + 1 / 3))


def test_examples_about_different_individuals_share_a_model(monkeypatch):
    built, build = [], planner.build
    monkeypatch.setattr(planner, "build", lambda *arguments: built.append(1) or build(*arguments))
    text = "0.5::season. t(_)::ill(X) :- season. 0.1::ill(X). coughs(X) :- ill(X)."
    learned = learn(text, [{f"coughs({person})": person % 4 == 0} for person in range(200)])
    assert len(built) == 1
    assert values(learned) == pytest.approx([(1 - 0.75 / 0.9) / 0.5], abs=1e-5)


def test_a_parameter_for_each_key():
    text = "t(_,C)::heads(C,Toss); t(_,C)::tails(C,Toss)."
    examples = [{"heads(b,1)": True, "heads(a,1)": True, "heads(a,2)": False}, {"tails(a,1)": True}]
    learned = learn(text, examples)
    assert [p.head for p in learned.parameters] == [
        f"{s}({c},Toss)" for c in "ab" for s in ("heads", "tails")
    ]
    assert values(learned) == pytest.approx([1 / 3, 2 / 3, 1, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("text", "examples", "expected"),
    [
        ("t(_)::a; t(_)::b.", [{"a": True}, {"a": False}], [0.5, 0.5]),
        ("t(0.5)::a; t(0.5)::b.", [{"a": True}, {"a": False, "b": False}], [0.5, 0]),
        ("0.4::a; t(_)::b; t(_)::c.", [{"b": True}, {"c": True}, {"c": True}, {"a": True}], [0.2, 0.4]),
        ("t(_)::a; t(_)::b. either :- a ; b.", [{"a": True}, {"b": True}, {"either": False}], [1 / 3, 1 / 3]),
    ],
)
def test_the_heads_share_all_unless_an_example_has_none(text, examples, expected):
    assert values(learn(text, examples)) == pytest.approx(expected, abs=1e-5)


def test_an_example_that_leaves_open_which_disjunction_has_no_head():
    text = "t(_)::a; t(_)::b. t(_)::c; t(_)::d. both :- (a ; b), (c ; d)."
    learned = learn(text, [{"both": False}, {"both": True}])
    assert learned.log_likelihood == pytest.approx(2 * math.log(0.5))


def test_a_parameter_that_nothing_bears_on_keeps_its_start():
    with pytest.warns(plp.PlpWarning, match="no example bears on these.*: b on line 2, c on line 3"):
        learned = learn(
            "t(_)::a.\nt(0.3)::b :- a.\nt(0.1)::c; t(0.2)::d. t(_)::e.", [{"a": False, "b": False}]
        )
    assert values(learned) == [0, 0.3, 0.1, 0.2, 0.5]
    assert [p.informed for p in learned.parameters] == [True] + [False] * 4


def test_a_parameter_whose_body_is_learned_to_be_impossible_is_not_informed():
    examples = [{"a": False}, {"b": False}]
    with pytest.warns(plp.PlpWarning, match="no example bears on these.*: b on line 2"):
        a, b = learn("t(0.5)::a.\nt(0.3)::b :- a.", examples).parameters
    assert [(p.probability, p.informed) for p in (a, b)] == [(0, True), (0.3, False)]


@pytest.mark.parametrize(("body", "value"), [("a, b", False), ("a ; b", True)])
def test_of_two_parameters_that_excuse_each_other_one_is_informed(body, value):
    learned = learn(f"t(0.5)::a. t(0.5)::b. c :- {body}.", [{"c": value}])
    assert learned.log_likelihood == pytest.approx(0, abs=1e-8)
    found = sorted((p.informed, p.probability) for p in learned.parameters)
    assert found == [(False, 0.5), (True, value)]


def test_a_prior_adds_pseudo_counts_and_stays_out_of_the_likelihood():
    learned = learn("t(_)::a.", [{"a": True}] * 2, prior=1)
    assert (*values(learned), learned.log_likelihood) == pytest.approx((3 / 4, 2 * math.log(3 / 4)))


def test_a_start_of_zero_stays_unless_an_example_needs_it():
    text = "t(0.0)::a. t(0.5)::b. c :- a ; b."
    assert values(learn(text, [{"c": True}, {"c": False}])) == pytest.approx([0, 0.5])
    assert values(learn(text, [{"a": True}, {"a": False}]))[0] == pytest.approx(0.5)


def test_a_probability_that_starts_near_zero_is_not_left_there():
    examples = [{"c": True}] * 11 + [{"c": False}] * 9
    assert values(learn("t(1.0e-14)::a. 0.5::b. c :- a ; b.", examples)) == pytest.approx([0.1], abs=1e-4)


def test_restarts_leave_a_saddle_and_a_seed_repeats():
    text = "t(0.5)::h. t(0.5)::x(K) :- h. t(0.5)::x(K) :- \\+h."
    examples = [{f"x({k})": value for k in range(3)} for value in (True, False)]
    assert learn(text, examples).log_likelihood == pytest.approx(6 * math.log(0.5))
    best = learn(text, examples, restarts=2, seed=5)
    assert best.log_likelihood == pytest.approx(2 * math.log(0.5))
    assert best == learn(text, examples, restarts=2, seed=5)


PROBLOG = """
import random, sys
from problog.learning.lfi import read_examples, run_lfi
from problog.program import PrologFile
random.seed(0)
model, examples = PrologFile(sys.argv[1]), list(read_examples(sys.argv[2]))
print(run_lfi(model, examples, max_iter=100, normalize=True)[-1].get_model())
"""


@pytest.mark.filterwarnings("ignore:.*no probability is to be learned")
@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("t(_)::rain. 0.3::hose. t(_)::wet :- rain. t(_)::wet :- hose. t(_)::cold :- rain.", "wet cold hose"),
        (
            "p(1). p(2). t(_)::s(X) :- p(X). t(_)::i(X,Y) :- p(X), p(Y). "
            "s(X) :- p(X), p(Y), X \\= Y, i(Y,X), s(Y).",
            "s(1) s(2)",
        ),
        ("t(_)::a; t(_)::b; t(_)::c. t(_)::x :- a. t(_)::x :- b. t(_)::y :- \\+a.", "x y"),
    ],
)
def test_the_fit_is_at_least_as_likely_as_problogs(text, atoms, tmp_path):
    generator = random.Random(1)
    model, examples = tmp_path / "model.pl", tmp_path / "examples.ev"
    model.write_text(text)
    blocks = [
        "".join(f"evidence({atom},{str(generator.random() < bias).lower()}).\n" for atom in atoms.split())
        for bias in [0.2, 0.8] * 8
    ]
    examples.write_text("---\n".join(blocks))
    theirs = subprocess.check_output([sys.executable, "-c", PROBLOG, model, examples], text=True)
    assert learn(text, examples).log_likelihood >= learn(theirs, examples).log_likelihood - 1e-6
