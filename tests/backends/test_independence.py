"""The method of independence, against a list of all total choices and against textbook recurrences."""

import os
import pickle
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import comb, prod
from random import Random

import numpy as np
import pytest

import plp
from backends import planner
from backends.independence import decomposition, supports
from backends.independence.backend import build
from backends.model import UNOBSERVED, Evaluation, PartlySuitable, Request
from backends.protocol import CredalBounds, Settings, Unsuitable
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import NO_HEAD, Distribution, GroundProgram, Observation, Query, Rule
from compile.program.structure import components
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions

EFFORT = int(os.environ.get("PLP_EFFORT", 1))
EXACT = Settings(exact=True)


class Maker:
    """Builds a random ground program, every atom of which is asked."""

    def __init__(self, random):
        self.random, self.rules, self.choices, self.count = random, [], [], 0

    def atoms(self, count):
        self.count += count
        return list(range(self.count - count + 1, self.count + 1))

    def choose(self, heads, *bodies):
        shares = [self.random.choice([0, 1, 1, 2, 3, 5]) for _ in range(len(heads) + 1)]
        self.choices.append(Distribution(Fraction(share, sum(shares) or 1) for share in shares[:-1]))
        self.rules += [Rule(tuple(heads), tuple(body), len(self.choices) - 1) for body in bodies or [()]]
        return heads

    def facts(self, count):
        return [self.choose(self.atoms(self.random.choice([1, 1, 2, 3]))) for _ in range(count)]

    def define(self, *bodies):
        (atom,) = self.atoms(1)
        self.rules += [Rule((atom,), tuple(body)) for body in bodies]
        return atom

    def literals(self, atoms, most, negated=0.25):
        picked = self.random.choices(atoms, k=self.random.randint(1, most))
        return [-atom if self.random.random() < negated else atom for atom in picked]

    def program(self):
        self.random.shuffle(self.rules)
        queries = [Query(str(atom), atom) for atom in range(1, self.count + 1)]
        return GroundProgram(self.count, {}, self.rules, self.choices, queries)


def tangle(make):
    """Any atom may read any earlier one. Some choices have bodies, and some serve several rules."""
    random, atoms = make.random, [atom for heads in make.facts(4) for atom in heads]
    atoms += [make.define(), make.define(())][: random.choice([0, 0, 2])]
    for _ in range(random.randint(2, 9)):
        bodies = [make.literals(atoms, 3) for _ in range(random.randint(1, 4))]
        if len(make.choices) < 7 and random.random() < 0.3:
            atoms += make.choose([*make.atoms(random.randint(1, 2)), NO_HEAD], *bodies)[:-1]
        else:
            atoms.append(make.define(*bodies))
    return atoms


def near_tree(make):
    """Most atoms are read once, so most independence is real, and the rest is hidden far down."""
    random, unread, read = make.random, [make.choose(make.atoms(1))[0] for _ in range(10)], []
    while len(unread) > 1:
        random.shuffle(unread)
        goals, unread = unread[:2], unread[2:]
        extra = make.literals(read, 1) if read and random.random() < 0.25 else []
        first, second = (atom * random.choice([1, 1, -1]) for atom in goals)
        bodies = random.choice([[[first, second, *extra]], [[first], [second, *extra]]])
        read += goals
        unread.append(make.define(*bodies))


def chains(make):
    """Recursions that take in a choice at each step, at times the same one, and are joined at times."""
    random, facts = make.random, make.facts(6)
    ends = [[facts.pop()[0]], [facts.pop()[0]]]
    for step in [*facts, random.choice(facts)]:
        for own in random.sample(ends, random.choice([1, 1, 2])):
            own.append(make.define(*([*make.literals(step, 1), *make.literals(own[-2:], 1)] for _ in "ab")))
        if random.random() < 0.4:
            make.define(*([random.choice(own)] for own in ends))


def functions(make):
    """The values of functions of choices, and of relations that may have two values at once."""
    random, variables = make.random, [make.choose(make.atoms(make.random.randint(2, 3))) for _ in range(4)]
    for _ in range(3):
        cases = list(product(*random.sample(variables, 2)))
        cases += random.choices(cases, k=random.choice([0, 0, 1]))
        values = [[case] for case in cases] if random.random() < 0.4 else [cases[n::3] for n in range(3)]
        variables.append([make.define(*bodies) for bodies in values if random.random() < 0.95])
    for _ in range(3):
        left, right = random.sample(variables[-4:], 2)
        make.define(*([*make.literals(left, 1, 0.1), *make.literals(right, 1, 0.1)] for _ in range(4)))


def joins(make):
    """Products of disjunctions that are multiplied out, at times with a term missing."""
    random, atoms = make.random, [make.choose(make.atoms(1))[0] for _ in range(9)]
    for _ in range(3):
        random.shuffle(atoms)
        sides = [
            [make.literals(atoms[n : n + 3], 2) for _ in range(3)] for n in (0, 3, random.choice([5, 6]))
        ]
        bodies = [sum(parts, []) for parts in product(*sides[: random.choice([2, 3])])]  # noqa: RUF017
        make.define(*bodies[random.choice([0, 0, 1]) :])


def loops(make):
    """Positive cycles of up to four atoms, each of which reads what is below it."""
    random, below = make.random, [atom for heads in make.facts(5) for atom in heads]
    for _ in range(2):
        atoms = make.atoms(random.randint(1, 4))
        for before, head in zip([atoms[-1], *atoms], atoms, strict=False):
            bodies = [[before, *make.literals(below, 1)], make.literals(below, 2), make.literals(atoms, 2, 0)]
            make.rules += [Rule((head,), tuple(body)) for body in bodies if random.random() < 0.7]
        below += atoms


FAMILIES = [tangle, near_tree, chains, functions, joins, loops]


class Worlds:
    """The value of each atom in every total choice, as the fixpoint of the atoms that its rules can read."""

    def __init__(self, program):
        self.program = program
        self.picks = np.array(list(product(*(range(len(d.floats)) for d in program.choices))))
        self.truth = np.zeros((program.atom_count + 1, len(self.picks)), bool)
        for component in components(program):
            for atom in component * len(component):
                for rule in program.definitions.get(atom, ()):
                    self.apply(rule, atom)

    def apply(self, rule, head):
        holds = rule.choice is None or self.picks[:, rule.choice] == rule.heads.index(head)
        for literal in rule.body:
            holds = holds & (self.truth[abs(literal)] == (literal > 0))
        self.truth[head] |= holds

    def sums(self, weights, seen=()):
        """The weight of the evidence, and that of each query with it."""
        mass = np.prod(weights[self.picks + self.program.choice_table.weights.offsets[:-1]], axis=1)
        for atom, value in [*((e.atom, e.value) for e in self.program.evidence), *seen]:
            mass = mass * (self.truth[atom] == value) if value != UNOBSERVED else mass
        return mass.sum(), np.array([mass[self.truth[query.atom]].sum() for query in self.program.queries])

    def exact(self):
        """Whole numbers are far quicker than fractions, and only ratios matter."""
        rows = [(*d.probabilities, d.rest) for d in self.program.choices]
        whole = [int(p * prod({p.denominator for p in row})) for row in rows for p in row]
        total, parts = self.sums(np.array(whole, object))
        return [Fraction(part, total) for part in parts] if total else None


def random_program(family, seed, observed=0):
    make = Maker(Random(seed))
    family(make)
    seen = make.literals(range(1, make.count + 1), observed, 0.5) if observed else []
    return replace(make.program(), evidence=[Observation("", abs(atom), atom > 0) for atom in seen])


@pytest.fixture(params=["listed", "partly listed", "unlisted"])
def proofs(request, monkeypatch):
    """A small program has all its supports listed, so the proofs for deep ones need a nudge."""
    if request.param != "listed":
        monkeypatch.setattr(supports, "LISTED_LEVELS", int(request.param == "partly listed"))
        monkeypatch.setattr(decomposition, "FIRST_BATCH", 3)


@pytest.mark.usefixtures("proofs")
@pytest.mark.parametrize("family", FAMILIES)
def test_exact_answers(family):
    for seed in range(16 * EFFORT):
        program = random_program(family, seed, observed=seed % 2 * 3)
        if (expected := Worlds(program).exact()) is None:
            with pytest.raises(ImpossibleEvidence):
                solve(program, EXACT, Monitor())
        else:
            assert [p for p, _ in solve(program, EXACT, Monitor())] == expected, seed


@pytest.mark.parametrize("family", FAMILIES)
def test_batches_of_evidence_and_their_gradients(family):
    for seed in range(6 * EFFORT):
        program, random = random_program(family, seed, observed=seed % 2), np.random.default_rng(seed)
        observable, worlds = (random.choice(program.atom_count, 3) + 1).tolist(), Worlds(program)
        found = planner.build(
            Request(program, observable=observable, varying=True), Monitor(), "independence"
        )
        model, table = pickle.loads(pickle.dumps(found)), program.choice_table.weights
        weights = np.hstack([random.dirichlet(np.ones(size), 5) for size in table.lengths])
        weights[0] = table.values  # these have zeros
        evidence = random.choice([UNOBSERVED, UNOBSERVED, 0, 1], (5, 3)).astype(np.int8)
        pulls = Evaluation(random.normal(size=(5, len(program.queries))), random.normal(size=5))
        batch, gradient = model.evaluate(weights, evidence), model.gradient(weights, evidence, pulls)
        for row in range(5):
            seen = list(zip(observable, evidence[row], strict=True))
            total, parts = worlds.sums(weights[row], seen)
            if not total:
                assert batch.log_evidence[row] == -np.inf
                assert np.isnan(batch.probabilities[row]).all() and np.isnan(gradient[row]).all()
                continue
            assert batch.probabilities[row] == pytest.approx(parts / total, rel=1e-9, abs=0)
            assert batch.log_evidence[row] == pytest.approx(np.log(total))
            if not row:
                alone = model.marginals(program.choices, evidence[:1], exact=False)
                assert [p for p, _ in alone] == pytest.approx(parts / total, rel=1e-9, abs=0)
            step = random.normal(size=weights.shape[1])
            step -= (np.bincount(table.owners, step) / table.lengths)[table.owners]
            total, parts = worlds.sums(weights[row] + 1e-20j * step, seen)  # the complex-step derivative
            moved = pulls.probabilities[row] @ parts / total + pulls.log_evidence[row] * np.log(total)
            assert gradient[row] @ step == pytest.approx(moved.imag * 1e20, rel=1e-6, abs=1e-8)


def solve(program, settings, monitor):
    return planner.solve(program, settings, monitor, "independence")[1]


def answers(text, settings=Settings(), credit=20_000):
    """Those that are covered, by name. With little credit, only the quick ways can have given them."""
    program = ground(plp.parse(text), GroundingOptions(merge=True))
    limits = {"LEAST_CREDIT": credit, "CREDIT_FOR_A_LITERAL": 0, "MOST_CREDIT": 0, "WORTH_SPLITTING": 1}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in limits.items():
            patch.setattr(f"backends.independence.backend.{name}", value)
        try:
            model, covered = build(Request(program, settings), Monitor()), range(len(program.queries))
        except PartlySuitable as some:
            model, covered = some.model, some.queries
    found = model.marginals(program.choices, np.zeros(0, np.int8), settings.exact)
    return {program.queries[n].name: result[0] for n, result in zip(covered, found, strict=True)}


def test_a_hierarchical_query_is_factored():
    found = answers("""
        0.5::shop(S) :- between(1, 3, S).
        0.1::stocks(S, I) :- between(1, 3, S), between(1, 30, I).
        0.2::staffs(S, P) :- between(1, 3, S), between(1, 30, P).
        open :- shop(S), stocks(S, _), staffs(S, _).
        query(open).""")
    assert found["open"] == pytest.approx(1 - (1 - 0.5 * (1 - 0.9**30) * (1 - 0.8**30)) ** 3)


def test_a_long_recursion_is_linear():
    found = answers("""
        0.3::push(T) :- between(1, 3000, T).
        on(T) :- T > 0, S is T - 1, on(S), \\+ push(T).
        on(T) :- T > 0, S is T - 1, \\+ on(S), push(T).
        query(on(T)) :- between(1, 3000, T).""")
    assert list(found.values()) == pytest.approx([(1 - 0.4**n) / 2 for n in range(1, 3001)])


def test_recursions_may_reach_a_shared_choice_after_different_numbers_of_steps():
    found = answers("""
        0.1::stop(I).
        pick(I, I) :- I < 150, stop(I).
        pick(I, X) :- I < 150, \\+ stop(I), J is I + 1, pick(J, X).
        query(pick(0, _)).""")
    assert found == pytest.approx({f"pick(0,{n})": 0.1 * 0.9**n for n in range(150)})


def test_the_spans_of_a_grammar_are_independent():
    spans = [(i, j) for i in range(16) for j in range(i + 2, 17)]
    splits = ["; ".join(f"1/{j - i}::split({i},{j},{k})" for k in range(i + 1, j)) + "." for i, j in spans]
    rules = "1/2::s(I, J) :- J is I + 1. s(I, J) :- split(I, J, K), s(I, K), s(K, J). query(s(0, 16))."
    inside = {1: Fraction(1, 2)}
    for length in range(2, 17):
        inside[length] = sum(inside[k] * inside[length - k] for k in range(1, length)) / length
    assert answers("\n".join([*splits, rules]), EXACT, credit=90_000) == {"s(0,16)": inside[16]}


def test_the_totals_of_a_running_sum_exclude_each_other():
    text = """
        1/2::coin(N, 0); 1/2::coin(N, 1) :- between(1, 80, N).
        heads(0, 0).
        heads(N, S) :- N > 0, M is N - 1, heads(M, T), coin(N, F), S is T + F.
        many :- heads(80, S), S > 3.
        few :- \\+ many.
        query(few)."""
    assert answers(text, EXACT) == {"few": Fraction(sum(comb(80, k) for k in range(4)), 2**80)}


def test_a_negated_goal_may_share_choices_with_the_others():
    text = """
        0.5::friend(F) :- between(1, 4, F).
        0.4::likes(F) :- between(1, 4, F).
        0.1::hates(F) :- between(1, 4, F).
        vetoed :- friend(F), hates(F).
        recommended :- friend(F), likes(F), \\+ vetoed.
        query(recommended)."""
    assert answers(text, credit=3_000_000)["recommended"] == pytest.approx(
        0.95**4 - (0.95 - 0.5 * 0.9 * 0.4) ** 4
    )


def test_values_near_0_and_near_1_keep_their_digits():
    found = answers("""
        1e-30::rare(N) :- between(1, 100, N).
        0.9999::usual(N) :- between(1, 100, N).
        some :- rare(_).  any :- usual(_).  none :- \\+ any.
        query(some). query(none).""")
    assert found["some"] == pytest.approx(1e-28, rel=1e-12)
    assert float(found["none"] * 10**400) == pytest.approx(1)


GRID = """
    0.6::edge(n(R, C), n(R, D)) :- between(1, 14, R), between(1, 13, C), D is C + 1.
    0.6::edge(n(R, C), n(S, C)) :- between(1, 13, R), between(1, 14, C), S is R + 1.
    path(n(14, 14)).
    path(X) :- edge(X, Y), path(Y).
"""
GAME = "0.5::go. a :- go, \\+ b. b :- \\+ a."


@pytest.mark.parametrize(("rules", "hard"), [(GRID, "path(n(1,1))"), (GAME, "a")])
def test_what_is_too_hard_is_left_uncovered(rules, hard):
    text = f"{rules} 0.2::x. 0.5::y. easy :- x ; y. query({hard}). query(easy)."
    assert answers(text) == {"easy": pytest.approx(0.6)}
    with pytest.raises(Unsuitable, match="cannot answer the evidence"):
        answers(f"{text} evidence({hard}).")


def test_a_refusal_names_the_query():
    with pytest.raises(Unsuitable, match="cannot answer a:"):
        solve(ground(plp.parse(f"{GAME} query(go). query(a).")), Settings(), Monitor())


def test_credal_bounds_need_a_program_without_cycles():
    credal, options = Settings("credal"), GroundingOptions(stable=True)
    assert solve(ground(plp.parse("0.5::go. query(go)."), options), credal, Monitor()) == [
        CredalBounds(0.5, 0.5)
    ]
    with pytest.raises(Unsuitable, match="under the credal semantics"):
        solve(ground(plp.parse("0.5::go. 0.5::x. a :- x, \\+ a. query(go)."), options), credal, Monitor())
