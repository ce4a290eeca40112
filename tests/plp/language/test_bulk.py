import random

import pytest

from compile.errors import PlpError
from compile.source import Source
from plp.language import reader
from plp.language.program import gather
from plp.language.tables import bulk
from plp.language.terms import Struct
from plp.language.unification import variant_key

LABELS = ["", "", "0.5::", "1 :: ", "25e-2::", "1/2::", "0.2::b; 0.3::"]
ARGUMENTS = [
    "a",
    "7",
    "007",
    "-1.5",
    "'x, y'",
    "')'",
    "f(a,2)",
    "f(g(a))",
    "X",
    "_",
    "1+2",
    "[a,b]",
    "é",
    "a b",
    "",
]
GOALS = [
    "b",
    "c(1)",
    "\\+ c(a, 2)",
    "not b",
    "true",
    "c(X)",
    "1 < 2",
    "c('.')",
    "call(b)",
    "c(0.5)",
    "(b ; b)",
]


def clause(rng):
    arguments = rng.choice([",", ", ", " , "]).join(rng.choices(ARGUMENTS[: rng.choice([3, 15])], k=2))
    head = rng.choice([f"a({arguments})", f"a({arguments})", f"query(a({arguments}))", "a", "is", "A"])
    body = rng.choice([", ", ",", ",\n"]).join(rng.choices(GOALS, k=rng.choice([0, 0, 1, 2])))
    return f"{rng.choice(LABELS)}{head}{body and rng.choice([' :- ', ':-']) + body}{rng.choice(['.', ' .'])}"


def outcome(read, text):
    try:
        return [
            (variant_key(Struct("", (*c.labels, *c.heads, *c.body))), c.location[1:], repr(c.distribution))
            for c in gather(read(Source("test", text)))
        ]
    except PlpError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(4))
def test_the_bulk_reader_agrees_with_the_others(seed, monkeypatch):
    monkeypatch.setattr(reader, "LARGE", 0)
    monkeypatch.setattr(reader, "MIN_ROWS", 2)
    rng = random.Random(seed)
    for _ in range(500):
        text = rng.choice([" ", "\n", " % note\n"]).join(clause(rng) for _ in range(2)) + " a(1,2). a(3,4)."
        assert outcome(reader.read_parts, text) == outcome(reader.read_clauses, text), text


@pytest.mark.parametrize("seed", range(20))
def test_blocks_of_facts_are_read_as_single_ones_are(seed, monkeypatch):
    monkeypatch.setattr(bulk, "STREAK", 3)
    monkeypatch.setattr(bulk, "BLOCK", 64 * 50)
    rng = random.Random(seed)

    def fact():
        values = ["a", "b7", " c", "1", "20", "007"] + ["-1.5", "X", "1-2", "é", "f(a)"] * (
            rng.random() < 0.03
        )
        arguments = ",".join(rng.choices(values[: rng.choice([3, 11])], k=1 + (rng.random() < 0.98)))
        label, gap = rng.choice(["", "0.5::", "1e-3 :: "]), rng.choice(" \n")
        return f"{label}{rng.choice('pq')}({arguments}).{gap}"

    text = "".join(fact() for _ in range(600)) + rng.choice(["", "p(1).", "2::p(1).", "p(1).5"])
    assert outcome(reader.read_parts, text) == outcome(reader.read_clauses, text)


@pytest.mark.parametrize("seed", range(4))
def test_blocks_with_rules_and_odd_clauses_are_read_as_single_ones_are(seed, monkeypatch):
    monkeypatch.setattr(bulk, "STREAK", 1)
    monkeypatch.setattr(reader, "LARGE", 0)
    monkeypatch.setattr(reader, "MIN_ROWS", 2)
    rng = random.Random(seed)
    plain = [
        "a(1,2).",
        "0.5::a(f(b, 1),c).",
        "0.2::c(1) :- a(1,2), \\+ b.",
        "evidence(c(1),true).",
        "c(2):-b.",
    ]
    odd = [
        "1.::a(1,2).",
        "1e::c(1).",
        "0.5::query(b).",
        "call(b).",
        "C(1).",
        "a(1,,2).",
        "a((1),2).",
        "c(1,f(a)b).",
    ]
    for _ in range(300):
        clauses = rng.choices(plain, k=8)
        clauses[rng.randrange(8)] = rng.choice([clause(rng), rng.choice(odd), plain[0]])
        text = rng.choice([" ", "\n", "\r\n"]).join(clauses)
        assert outcome(reader.read_parts, text) == outcome(reader.read_clauses, text), text
