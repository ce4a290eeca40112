"""The likelihood and the EM step against exact enumeration, on non-linear cycles with extreme labels."""

import itertools
import math
import random
from fractions import Fraction

import pytest

import plp
from plp.tasks.learning import observed, parts

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

ATOMS = "abcd"
LABELS = ["1.0e-30", "1.0e-17", "1.0e-12", "1.0e-5", "0.3", "0.5", "0.999999999999", "0.999999999999999"]


def random_clauses(generator):
    """Heads, bodies, labels and whether each is learned. A ring of rules joins all the atoms."""
    rules = [(head, ()) for head in generator.choices(ATOMS, k=4)]
    rules += [
        (head, (before, *generator.sample(ATOMS, generator.choice([0, 1, 1]))))
        for before, head in itertools.pairwise(ATOMS + ATOMS[0])
    ]
    return [(*rule, generator.choice(LABELS), generator.random() < 0.7) for rule in rules], []


def random_graph(generator):
    """The same for sources and for edges that lead both ways, and then the certain rules."""
    edges = generator.sample(list(itertools.combinations(ATOMS, 2)), 5)
    facts = [*generator.sample(ATOMS, 3), *map("".join, edges)]
    certain = [(head, (goal, x + y)) for x, y in edges for head, goal in ((x, y), (y, x))]
    head, *goals = generator.sample(ATOMS, 3)
    clauses = [(fact, (), generator.choice(LABELS), generator.random() < 0.7) for fact in facts]
    return clauses, [*certain, (head, goals)]


def least_model(rules):
    true = set()
    while new := {head for head, body, *_ in rules if true.issuperset(body)} - true:
        true |= new
    return true


def enumerated(worlds, chances, examples):
    """The log-likelihood, and for each clause, the sum of its posteriors."""
    weights = [
        math.prod(p if on else 1 - p for p, on in zip(chances, picks, strict=True)) for picks, _ in worlds
    ]
    logs, posteriors = [], [0] * len(chances)
    for example in examples:
        fits = [all((atom in true) == value for atom, value in example.items()) for _, true in worlds]
        total = sum(itertools.compress(weights, fits))
        logs.append(math.log(total))
        for (picks, _), weight in itertools.compress(zip(worlds, weights, strict=True), fits):
            share = float(weight / total)
            posteriors = [before + share * on for before, on in zip(posteriors, picks, strict=True)]
    return math.fsum(logs), posteriors


@pytest.mark.parametrize("backend", ["auto", "sdd", "jtree"])
@pytest.mark.parametrize("seed", range(30))
def test_the_likelihood_and_the_step(seed, backend, monkeypatch):
    if seed % 5 == 0:
        monkeypatch.setattr(parts, "DENSE", 2)  # every example is then cut out on its own
    if seed % 3 == 0:
        cut = parts._cut
        monkeypatch.setattr(parts, "_cut", lambda data, weights: cut(observed.sorted_by_form(data), weights))
    generator = random.Random(seed)
    clauses, certain = (random_graph if seed % 2 else random_clauses)(generator)
    choices = itertools.product((0, 1), repeat=len(clauses))
    worlds = [(picks, least_model([*itertools.compress(clauses, picks), *certain])) for picks in choices]
    # The worlds are drawn evenly, so most examples are very improbable.
    drawn = generator.choices(worlds, k=generator.choice([1, 4]))
    examples = [{a: a in true for a in generator.sample(ATOMS, generator.randint(1, 4))} for _, true in drawn]
    text = "\n".join(
        f"{f't({label})' if is_learned else label}::{head}{' :- ' if body else ''}{', '.join(body)}."
        for head, body, label, is_learned in clauses
    )
    text += "".join(f"\n{head} :- {', '.join(body)}." for head, body in certain)
    start, stepped = (plp.learn(plp.parse(text), examples, backend=backend, max_iterations=n) for n in (0, 1))

    chances = [Fraction(label) for _, _, label, _ in clauses]
    likelihood, posteriors = enumerated(worlds, chances, examples)
    assert start.log_likelihood == pytest.approx(likelihood, rel=1e-9, abs=1e-8)
    assert stepped.log_likelihood >= likelihood - 1e-8
    for before, after in zip(start.parameters, stepped.parameters, strict=True):
        # Where a choice is not counted, it keeps its prior, so that the counts give the exact posterior.
        chance = float(chances[before.line - 1])
        posterior = before.count + (len(examples) - before.trials) * chance
        assert posterior == pytest.approx(posteriors[before.line - 1], abs=1e-5 * chance + 1e-8)
        if before.informed and after.informed:
            assert after.probability == pytest.approx(before.count / before.trials, abs=1e-7)
