"""The search for the likeliest faults under noisy-or findings, against enumeration."""

from fractions import Fraction
from itertools import product
from math import inf, log, prod
from random import Random

import pytest

import plp
from backends.numbers import logarithm
from backends.planner.noisy_ors import Diagnosis
from backends.protocol import Unsuitable
from backends.search import Search
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from tests.generate import EFFORT

USUAL = [Fraction(n, 20) for n in (1, 2, 6, 10, 16)]
EXTREME = [Fraction(1, 10**30), Fraction(1, 10**17), 1 - Fraction(1, 10**15), Fraction(1, 2)]


def grounded(text):
    return ground(plp.parse(text), GroundingOptions(merge=True))


def random_network(rng):
    """A program, and the probability of some values of its faults together with the findings."""
    labels = rng.choice([USUAL, USUAL[:1], EXTREME, USUAL + EXTREME])
    priors, findings = rng.choices(labels, k=rng.randint(1, 7)), []
    lines = [f"{prior}::fault({n}). query(fault({n}))." for n, prior in enumerate(priors)]
    for number in range(rng.randint(1, 6)):
        links = [(n, rng.choice([*labels, 1])) for n in rng.choices(range(len(priors)), k=rng.randint(1, 5))]
        leak, is_present = rng.choice([0, *labels]), rng.random() < 0.75
        findings.append((links, leak, is_present))
        lines += [f"{chance}::sign({number}) :- fault({n})." for n, chance in links]
        lines += [f"{leak}::sign({number})."] * bool(leak)
        lines.append(f"evidence(sign({number}), {str(is_present).lower()}).")

    def probability(values):
        own = prod(prior if value else 1 - prior for prior, value in zip(priors, values, strict=True))
        for links, leak, is_present in findings:
            own *= abs(is_present - (1 - leak) * prod(1 - chance for n, chance in links if values[n]))
        return own

    return "\n".join(lines), len(priors), probability


@pytest.mark.parametrize("seed", range(80 * EFFORT))
def test_the_search_finds_the_likeliest_faults(seed):
    text, count, probability = random_network(Random(seed))
    search = Search(Diagnosis(grounded(text)))
    while not search.is_done:
        search.step()
    best = max(map(probability, product([0, 1], repeat=count)))
    assert search.value == pytest.approx(logarithm(best) if best else -inf, abs=1e-9), text
    assert not best or float(probability(search.solution) / best) == pytest.approx(1, rel=1e-9), text


@pytest.mark.parametrize(
    "rules",
    [
        "x :- a, b. y :- b.",
        "x :- \\+a. y :- b.",
        "0.5::c. x :- a, c. y :- b, c.",
        "0.5::x; 0.3::y :- a. x :- b.",
        "0.5::x :- a. 0.5::y :- b. 0.5::x :- y.",
    ],
)
def test_other_programs_are_declined(rules):
    with pytest.raises(Unsuitable):
        Diagnosis(grounded(f"0.1::a. 0.2::b. {rules} evidence(x). evidence(y). query(a). query(b)."))


def test_hundreds_of_faults_under_one_effect_need_few_nodes():
    rng = Random(0)
    rows = [(rng.randint(1, 200) / 10_000, rng.randint(10, 90) / 100) for _ in range(600)]
    text = "".join(
        f"{prior}::fault({n}). {link}::down :- fault({n}). " for n, (prior, link) in enumerate(rows)
    )
    found = plp.map(plp.parse(f"{text} evidence(down). query(fault(_))."), max_nodes=20)
    alone = max(log(prior * link / (1 - prior)) for prior, link in rows)
    assert found.log_probability == pytest.approx(alone + sum(log(1 - prior) for prior, _ in rows))
