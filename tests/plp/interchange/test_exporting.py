"""Each exported file, read by another tool, gives the probabilities that enumerating the worlds gives."""

import pytest
from hypothesis import assume, given

from compile.errors import InputError, LimitError
from compile.graphical.network import bayesian_network
from plp.grounding.grounder import ground_as_written
from plp.interchange import files
from plp.interchange.exporting import network_of, to_bif, to_cnf, to_completion, to_uai
from plp.language.networks.names import encode
from tests import generate, oracle
from tests.compile.graphical.support import example, subject
from tests.plp.interchange.readers import (
    bif_evidence,
    bif_marginals,
    cnf_count,
    cnf_variables,
    uai_marginal,
    uai_weights,
)

ACYCLIC = [generate.acyclic, generate.bayesian_network, generate.hidden_markov]
LIAR = r"0.3::a. p :- a, \+p. query(p)."


def expected(case):
    try:
        return dict(zip(map(generate.show_goal, case.queries), oracle.marginals(case), strict=True))
    except oracle.Impossible:
        return None


def evidence_probability(case):
    [(probability, _)] = oracle.marginals(case._replace(queries=(case.evidence,), evidence=()))
    return probability


def test_pyagrum_reads_the_alarm_program(tmp_path):
    marginals = bif_marginals(to_bif(subject(example("basics/alarm"))), tmp_path)
    assert marginals["alarm"] == marginals["calls__1"] == pytest.approx({"true": 0.58, "false": 0.42})


@pytest.mark.parametrize("max_rows", [4, 64])
@generate.seeded(40)
@given(case=generate.cases(*ACYCLIC))
def test_bif(case, max_rows, tmp_path):
    assume(answers := expected(case))
    theory, _ = network_of(subject(generate.source(case)))
    text = "\n".join(files.bif(bayesian_network(theory, max_rows), theory.evidence))
    marginals = bif_marginals(text, tmp_path, bif_evidence(text))
    for name, (probability, _) in answers.items():
        assert marginals[encode(name)]["true"] == pytest.approx(probability, abs=1e-6)


def test_bif_of_a_wide_disjunction_and_a_shared_choice(tmp_path):
    die = "; ".join(f"0.025::face({n})" for n in range(40))
    text = f"0.5::roll. {die} :- roll. 0.5::a. 0.5::b. 0.4::c :- a ; b. low :- face(N), N < 8."
    marginals = bif_marginals(to_bif(subject(text)), tmp_path)
    assert [marginals[name]["true"] for name in ("face__7", "low", "c")] == pytest.approx([0.0125, 0.1, 0.3])


def test_bif_with_awkward_names_and_numbers(tmp_path):
    text = (
        r"""1e-30::table(1). 0.2::type. 0.3::at('São "Paulo" */ \n'). network :- type. query(call(type))."""
    )
    marginals = bif_marginals(to_bif(subject(text, whole=True)), tmp_path)
    assert sorted(m["true"] for m in marginals.values()) == pytest.approx(
        [1e-30, 0.2, 0.2, 0.2, 0.3], rel=1e-6, abs=0
    )


@generate.seeded(60)
@given(case=generate.cases(*generate.STRATIFIED))
def test_uai(case, tmp_path):
    asked = subject(generate.source(case))
    assume(len(asked.ground(ground_as_written).rules) <= 22)  # or the tables take seconds
    text, answers, prior = to_uai(asked), expected(case), evidence_probability(case)
    for name in map(generate.show_goal, case.queries[:2]):
        true, false = uai_weights(text, name)
        assert true + false == pytest.approx(prior)
        if answers:
            assert true / prior == pytest.approx(answers[name][0])
            assert uai_marginal(text, name, tmp_path) == pytest.approx(answers[name][0], abs=1e-6)


@generate.seeded(40)
@given(generate.cases(*generate.STRATIFIED, *generate.UNSTRATIFIED))
def test_cnf(case):
    text = to_cnf(subject(generate.source(case)))
    total = cnf_count(text)
    assert total == pytest.approx(evidence_probability(case))
    queries, unknown = cnf_variables(text), cnf_variables(text, "undefined")
    for name, (probability, undefined) in list((expected(case) or {}).items())[:2]:
        assert cnf_count(text, queries[name]) / total == pytest.approx(probability)
        assert (cnf_count(text, unknown[name]) / total if name in unknown else 0) == pytest.approx(undefined)


def test_the_completion_reads_as_equivalences():
    lines = to_completion(subject(example("basics/smokers"))).splitlines()
    assert "smokes(a) ⇔ influences(b,a) ∧ smokes(b)." in lines
    assert "smokes(b) ⇔ stress(b) ∨ (influences(a,b) ∧ smokes(a))." in lines
    assert lines[-2] == "% Loop formulas"
    assert lines[-1] == "¬stress(b) ⇒ ¬smokes(b) ∧ ¬smokes(a)."


def test_the_completion_shows_choices_constraints_and_evidence():
    text = to_completion(
        subject(r"1/3::a; 0.5::b. p :- a. p :- q. q :- p. q :- \+b. :- a, q. evidence(\+p).")
    )
    assert "1/3 :: Choice_1=head1; 0.5 :: Choice_1=head2; 1/6 :: Choice_1=none.  % a; b, on line 1" in text
    assert "¬(a ∨ ¬b) ⇒ ¬p ∧ ¬q." in text
    assert "Aux_1 ⇔ a ∧ q." in text
    assert text.endswith("% Integrity constraints\n¬Aux_1.\n\n% Evidence\n¬p.\n")


@pytest.mark.parametrize(
    ("export", "text", "warning"),
    [(to_completion, LIAR, "not stratified"), (to_bif, "0.5::a. evidence(a).", "cannot hold evidence")],
)
def test_warnings(export, text, warning):
    export(asked := subject(text))
    assert [warning in notice.message for notice in asked.monitor.warnings] == [True]


@pytest.mark.parametrize(
    ("export", "text", "message"),
    [
        (to_bif, example("basics/smokers"), r"cyclic(?s:.*)smokes\(a\) depends on smokes\(b\)"),
        (to_bif, LIAR, "cyclic"),
        (to_uai, LIAR, "not stratified(?s:.*)p depends on not p"),
        (to_bif, "0.5::a. :- a.", "integrity constraint"),
        (to_uai, "0.5::a. :- a.", "integrity constraint"),
        (to_cnf, "0.5::a. :- a.", "integrity constraint"),
        (to_cnf, "", "empty"),
        (to_cnf, "0.5::a. big(X) :- X > 3.", "name them with -q"),
    ],
)
def test_refusals(export, text, message):
    with pytest.raises(InputError, match=message):
        export(subject(text))


def test_a_negative_cycle_that_a_fact_cuts_has_a_chain_graph():
    text = to_uai(subject(r"0.3::a. q. p :- a. p :- \+q. q :- \+p. query(p)."))
    assert uai_weights(text, "p") == pytest.approx([0.3, 0.7])


def test_tables_past_the_limits_are_refused(monkeypatch):
    wide = subject("0.5::p(N) :- between(1, 70, N). any :- p(_). query(any).")
    with pytest.raises(LimitError, match="the definition of any has 71 variables"):
        to_uai(wide)
    monkeypatch.setattr(files, "MAX_BIF_ROWS", 100)
    with pytest.raises(LimitError, match="limit is 100"):
        to_bif(wide)
    monkeypatch.setattr(files, "MAX_TABLES", 30)
    with pytest.raises(LimitError, match="limit is 30"):
        to_uai(subject(example("basics/smokers")))


@pytest.mark.parametrize(
    ("questions", "whole", "names"),
    [
        ("query(b).", False, {"b"}),
        ("query(b).", True, {"a", "b", "c(1)"}),
        ("", False, {"a", "b", "c(1)"}),
        ("evidence(a).", False, {"a", "b", "c(1)"}),
        ("query(n(1)). query(c(2)).", True, {"a", "b", "c(1)", "c(2)", "n(1)"}),
    ],
)
def test_what_is_covered(questions, whole, names):
    text = to_cnf(subject(f"0.5::a. b :- a. n(1). 0.5::c(X) :- n(X). {questions}", whole))
    assert set(cnf_variables(text)) == names
