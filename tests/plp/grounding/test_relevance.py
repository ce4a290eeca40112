"""The choices of a best world are those of the relevant rule instances, however the program is grounded."""

import random
import warnings
from collections import Counter
from fractions import Fraction

import pytest

import plp
from compile.monitor import Monitor
from compile.program.choices import first_rules
from plp.grounding.options import GroundingOptions
from plp.tasks.preparing import Job, ground_choices
from tests import oracle
from tests.generate import STRATIFIED, random_case, show_atom, source
from tests.plp.dialect import random_program
from tests.plp.grounding.routes import ROUTES, grounding_by
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")


def with_facts(rng, case):
    """The case with some atoms true in every world, and some predicates certain."""
    heads = sorted({head for clause in oracle.ground(case.clauses) for head in clause.heads})
    facts = [oracle.Clause((head,)) for head in rng.sample(heads, min(len(heads), rng.randint(0, 3)))]
    settled = {head[0] for head in heads if rng.random() < 0.2}
    clauses = [oracle.Clause(c.heads[:1], c.body) if c.heads[0][0] in settled else c for c in case.clauses]
    return case._replace(clauses=(*clauses, *facts))


def respelled(rng, case):
    """The same program with its clauses and goals in another order, meta-calls, and unrelated clauses."""

    def goal(atom, sign):
        return ("" if sign else "\\+") + rng.choice(["{}", "{}", "call({})"]).format(show_atom(atom))

    lines = source(case).splitlines()
    for number, clause in enumerate(case.clauses):
        body = rng.sample(clause.body, len(clause.body))
        if any(term.istitle() for atom, _ in body for term in atom[1:]):
            body.sort(key=lambda literal: not literal[1])  # a negation reads only bound variables
        if body:
            lines[number] = f"{lines[number].partition(' :- ')[0]} :- {', '.join(goal(*g) for g in body)}."
    for name, *args in {clause.heads[0] for clause in case.clauses}:
        lines += [f"{show_atom((name, *'X' * len(args)))} :- X = z, X \\= z."] * (rng.random() < 0.3)
    return "\n".join(rng.sample(lines, len(lines)))


def choices(text):
    """The heads and the probabilities of each choice, with how many are alike."""
    program = ground_choices(Job(plp.parse(text), GroundingOptions()), Monitor())
    return Counter(
        (tuple(map(program.names.get, rule.heads)), program.choices[choice].probabilities)
        for choice, rule in first_rules(program).items()
    )


@pytest.mark.parametrize("seed", range(120))
def test_every_route_and_spelling_keeps_the_relevant_choices(seed):
    rng = random.Random(seed)
    case = with_facts(rng, random_case(rng, STRATIFIED[seed % len(STRATIFIED)]))
    relevant = [clause for clause in reference.relevant(case) if clause.chances]
    expected = Counter((tuple(map(show_atom, clause.heads)), clause.chances) for clause in relevant)
    for route, techniques in ROUTES.items():
        for text in source(case), respelled(rng, case):
            with grounding_by(techniques):
                assert choices(text) == expected, f"{route}\n{text}"


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        # A negation of a certain predicate prunes, and one of an uncertain predicate does not.
        ("a. q :- c, \\+a.", ""),
        ("a. 0.5::a. q :- \\+a, c.", "a b c"),
        ("a :- \\+n. 0.5::n :- fail. q :- \\+a, c.", "b c"),
        ("even(0). even(N) :- N > 0, M is N-1, \\+even(M). q :- c, \\+even(4).", ""),
        ("a. 0.5::a :- b. q :- call(a).", "a b"),
        ("a. q :- call((a ; c)).", "b c"),
        ("a. 0.5::a :- b. q :- (a -> true ; c).", "a b c"),
        # A goal that is a variable is as certain as what it stands for.
        ("a. holds(G) :- G. seen(c). q :- c, \\+holds(a).", ""),
        ("a. either(G,H) :- G ; H. q :- either(a,c).", "b c"),
        ("a. holds(G) :- G. r. r :- holds(c). q :- r.", "b c"),
        # A list depends on all its items, even those that cannot change what is asked of it.
        ("u(2). 0.5::u(1) :- b. q :- findall(X,u(X),L), max_list(L,2).", "b u(1)"),
        ("u(X) :- between(1,40,X). 0.5::u(1) :- b. q :- findall(X,u(X),L), nth1(9,L,_).", "b u(1)"),
        # A fault that no world comes to is no instance.
        ("z(0). 0.5::z(0). q :- \\+z(0), _ is 1/0. q :- \\+z(0), c.", "b c z(0)"),
        # The questions are those that `plp query` would ask.
        ("a. 0.5::a. query(c) :- \\+a. evidence(b) :- a. q :- fail.", "b"),
    ],
)
def test_the_relevant_choices(text, chosen, route):
    with grounding_by(ROUTES[route]):
        found = choices(f"0.6::b. 0.5::c :- b. {text} query(q).")
    assert sorted(head for (head,), _ in found) == chosen.split()


@pytest.mark.parametrize("goal", ["a", "call(a)"])
def test_a_fact_keeps_its_probabilistic_rule_in_a_best_world(goal):
    best = plp.mpe(plp.parse(f"0.6::b. a. 0.5::a :- b. q :- {goal}, b. query(q)."), exact=True)
    assert (best.probability, best.world["b"]) == (Fraction(2, 5), False)


def test_a_recursion_that_only_a_false_negation_ends_has_a_best_world():
    text = "0.2::stop(N) :- N < 3. stop(3). run(N) :- stop(N). run(N) :- \\+stop(N), M is N+1, run(M)."
    with warnings.catch_warnings(record=True, action="always") as caught:
        best = plp.mpe(plp.parse(f"{text} evidence(run(1))."), max_growth=100, exact=True)
    assert best.probability == Fraction(16, 25)
    assert "left out" in str(caught[0].message)


@pytest.mark.parametrize("seed", range(30))
def test_every_route_keeps_the_same_choices_among_built_ins(seed):
    found = []
    for techniques in ROUTES.values():
        with grounding_by(techniques):
            found.append(choices(random_program(seed)))
    assert found == found[:1] * len(ROUTES), random_program(seed)
