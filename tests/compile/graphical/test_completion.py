from collections import Counter
from math import prod

import pytest
from hypothesis import assume, given

from compile.errors import LimitError
from compile.graphical import completion as module
from compile.graphical.completion import completion, loop_formulas
from tests import generate, oracle
from tests.compile.graphical.support import example, models, theory, true_atoms

SPURIOUS = frozenset(["influences(a,b)", "influences(b,a)", "smokes(a)", "smokes(b)"])


def clique(size):
    return "0.5::p0. " + " ".join(f"p{i} :- p{j}." for i in range(size) for j in range(size) if i != j)


def test_the_smokers_completion_has_a_spurious_model_that_the_loop_formula_removes():
    smokers = theory(example("basics/smokers"))
    supported = {true_atoms(smokers, model) for model in models(smokers, completion(smokers))}
    formulas = [*completion(smokers), *loop_formulas(smokers)]
    stable = {true_atoms(smokers, model) for model in models(smokers, formulas)}
    assert len(stable) == 2**3  # one for each total choice
    assert supported == stable | {SPURIOUS}
    assert SPURIOUS not in stable


@generate.seeded(60)
@given(generate.cases(*generate.STRATIFIED, *generate.UNSTRATIFIED, constraints=True, evidence=False))
def test_the_models_are_the_stable_models(case):
    own = theory(generate.source(case._replace(queries=())))
    assume(max(map(len, own.components)) <= 6)
    names = {variable.name for variable in own.variables}
    expected, found = Counter(), Counter()
    for weight, rules in oracle.worlds(case.clauses):
        for model in oracle.stable_models(rules):
            expected[frozenset(map(generate.show_atom, model)) & names] += weight
    for model in models(own, [*completion(own), *loop_formulas(own)]):
        if all(model[variable] == state for variable, state in own.constraints):
            found[true_atoms(own, model)] += prod(prior[model[root]] for root, prior in own.priors.items())
    assert found == expected


def test_a_clique_has_a_loop_for_each_set_of_two_or_more_atoms():
    assert len(loop_formulas(theory(clique(6)), max_loops=57)) == 2**6 - 6 - 1
    with pytest.raises(LimitError, match="more loops than the limit of 56"):
        loop_formulas(theory(clique(6)), max_loops=56)


def test_the_search_for_loops_is_bounded_too(monkeypatch):
    monkeypatch.setattr(module, "MAX_STEPS", 10_000)
    with pytest.raises(LimitError, match="10,000 steps"):
        loop_formulas(theory(clique(30)))
