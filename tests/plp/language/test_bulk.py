"""The bulk reader gives what the grammar gives: the same clauses, or the same error."""

import random
from pathlib import Path

import pytest

from compile.errors import PlpError
from compile.source import Location, Source
from plp.language import bulk, parser, reader
from plp.language.loader import load_text
from plp.language.operators import STANDARD
from plp.language.program import Clause, in_written_order
from plp.language.terms import make_list
from plp.language.unification import variant_key

ROOT = Path(__file__).parents[3]

NAMES = ["a", "b", "c_1", "são", "nota", "isle", "'A b'"]
ODD_NAMES = [
    "not",
    "true",
    "query",
    "evidence",
    "call",
    "once",
    "is",
    "mod",
    "table",
    "'<>'",
    "','",
    "A",
    "-",
]
LEAVES = ["a", "b7", "7", "007", "-2", "0.50", "1e-3", "X", "Y", "_", "'x, y'", "')'", '"s.%"', "[]"]
ODD_LEAVES = [
    "é",
    "É",
    "1e3",
    "1e999",
    ".5",
    "0x1F",
    "- 1",
    "'it''s'",
    "'\\''",
    "mod",
    "!",
    "{}",
    "²",
    "",
    "..",
]
OPERATORS = ["+", "-", "*", " is ", "=", " < ", "^", "**", ":", " mod ", "=..", "\\=", ";", "->", ",", "|"]
LABELS = ["0.25", "0", "1", "1e-3", "1/3", "0.3333334"]
ODD_LABELS = ["2", "1.", "1e", "1/0", "P", "t(_)", "?", "-0.5", "0.5e1", "0.1 0.2", "0.²"]
NOISE = [*"()[]'\".,;:%|- \n", ":-", "::", "\\+", "/*", "*/", "not ", "<-", "{", "}"]


class Writer:
    """Random programs. With an `oddity` of 0, nearly every clause is valid."""

    def __init__(self, seed, oddity):
        self.random, self.oddity = random.Random(seed), oddity

    def pick(self, usual, odd=()):
        return self.random.choice(odd if odd and self.random.random() < self.oddity else usual)

    def some(self, write, separators, counts=(1, 1, 2, 3)):
        return self.pick(separators).join(write() for _ in range(self.pick(counts)))

    def term(self, depth=0):
        def inner():
            return self.term(depth + 1)

        match self.random.randrange(12 + 12 * depth):
            case 0:
                return self.atom(depth + 1)
            case 1:
                return f"[{self.some(inner, [',', ', '])}{self.pick(['', '', '|T', ' | T'])}]"
            case 2:
                return f"({inner()}{self.pick(OPERATORS)}{inner()})"
            case 3:
                return self.pick(
                    [f"{{{inner()}}}"], ["+", "not", "\\+", "|", "-(a)", "- (1)", "[-|+]", "(:-)"]
                )
            case 4:
                sign, operator = self.pick([""], ["-", "not ", "+"]), self.pick(["+", "-"], OPERATORS)
                return f"{sign}{inner()}{operator}{inner()}"
        return self.pick(LEAVES, ODD_LEAVES)

    def atom(self, depth=0):
        inside = self.some(lambda: self.term(depth), [",", ", ", " , "], (0, 1, 2, 2))
        return self.pick(NAMES, ODD_NAMES) + (inside and f"({inside})")

    def goal(self):
        if self.random.random() < 0.1:
            return self.pick([f"X is {self.term()}", f"({self.atom()} ; {self.atom()})"], [self.term()])
        return self.pick(["", "", "", "\\+", "\\+ ", "not "], ["\\+\\+", "-"]) + self.atom()

    def clause(self):
        form = self.pick(["{1}", "{1}", "{0}::{1}", "{0} :: {1}", "{1}:{0}", "{1} : {0}"], ["{0}:{1}"])
        counts = [1] if form == "{1}" else [1, 1, 2, 3]
        heads = self.some(
            lambda: form.format(self.pick(LABELS, ODD_LABELS), self.atom()), ["; ", ";"], counts
        )
        body = self.some(self.goal, [", ", ",", ",\n", ", % so, b\n", " /* ) */ ,"], (0, 0, 1, 2, 3))
        neck = self.pick([" :- ", ":-", " <- ", " ← "], [" --> ", " :- :- "])
        text = self.pick([heads], ["", " "]) + (body and neck + body) + self.pick([".", ".", " ."])
        at = self.random.randrange(len(text))
        return text[:at] + self.pick([""], NOISE) + text[at:]

    def program(self, clauses):
        return self.some(self.clause, [" ", "\n", "\r\n", " % note. a.\n", "/* a. */"], [clauses])


def shape(clause):
    parts = make_list(map(make_list, (clause.labels, clause.heads, clause.body, clause.variables)))
    chances = clause.distribution
    numbers = chances and (chances.floats, chances.has_certainty, chances.probabilities, chances.rest)
    return variant_key(parts), [variable.name for variable in clause.variables], numbers, clause.location[1:]


def outcome(read, text, operators=STANDARD):
    context = reader.Context()
    context.operators = operators
    try:
        return list(map(shape, in_written_order(read(Source("test", text), context))))
    except PlpError as error:
        return str(error)


def assert_equal(text, operators=STANDARD):
    expected = outcome(reader.parse_clauses, text, operators)
    assert outcome(reader.read_in_bulk, text, operators) == expected, text
    return expected


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(bulk, "BATCH", 7)
    monkeypatch.setattr(bulk, "MIN_ROWS", 2)


@pytest.mark.parametrize("oddity", [0, 0.02, 0.1, 0.3])
def test_random_clauses(oddity):
    outcomes = [assert_equal(Writer(seed, oddity).program(2)) for seed in range(600)]
    assert 10 < sum(isinstance(found, list) for found in outcomes) < 600


@pytest.mark.parametrize(
    "declaration",
    [
        (700, "xfx", "a"),
        (200, "fy", "b"),
        (200, "xf", "mod"),
        (0, "fy", "not"),
        (1100, "fy", "-"),
        (1100, "xfx", "+"),
    ],
)
def test_random_clauses_under_other_operators(declaration):
    for seed in range(150):
        assert_equal(Writer(seed, 0.05).program(1), STANDARD.declared(*declaration))


@pytest.mark.parametrize("seed", range(30))
def test_runs_of_facts_with_an_odd_clause_among_them(seed):
    writer = Writer(seed, 0.01)

    def fact():
        if writer.random.random() < 0.02:
            return writer.clause()
        values = writer.pick([["a", "b7", " c"], ["1", " 20", "007", "-3"], ["f(a, 1)", "'x, y'", "1.5"]])
        inside = writer.some(lambda: writer.pick(values, LEAVES + ODD_LEAVES), [","], [2] * 30 + [1, 3])
        form = writer.pick(["{1}.", "{0}::{1}.", "{1}:{0}."][seed % 3 :][:2], ["{0}::{1}:{0}."])
        return form.format(writer.pick(LABELS[:4], ODD_LABELS), f"{writer.pick('pq', ODD_NAMES)}({inside})")

    for _ in range(10):
        assert_equal(writer.some(fact, [" ", "\n"], [20]))


@pytest.mark.parametrize(
    "text", ["p('). q(').", 'p("). q(").', "p(a /* ). q( */ ).", "p(1):1.. q(1).", "p(a).q(b)."]
)
def test_what_only_looks_like_two_facts(text):
    assert_equal(text)


def test_every_program_that_ships():
    paths = [*ROOT.glob("programs/**/*.pl*"), *ROOT.glob("plp/**/*.pl")]
    assert len(paths) > 20
    for path in paths:
        assert_equal(path.read_text(encoding="utf-8"))


def test_goals_on_their_own():
    for seed in range(1_500):
        source = Source("goal", Writer(seed, 0.2).goal().rstrip(". "))
        found = []
        for read in (reader.read_term, lambda s: parser.parse_term(Location(s, 0, len(s.text)))):
            try:
                term, variables, *_ = read(source)
                found.append(variant_key(make_list([term, *variables])))
            except PlpError as error:
                found.append(str(error))
        assert found[0] == found[1], source.text


@pytest.mark.parametrize(
    "clause",
    [
        "0.5::edge({n}, 'Le Havre', f(a,1)).",
        "0.2::a({n}); 1/3::b({n}) :- c({n}), \\+d.",
        "p(X,[Y|T]) :- q(X,Z), Y is -Z*{n}+1, % why\n (a(T) ; not(b(T))).",
        "0.1::np --> [w{n}, +], noun, {{common({n})}}.",
        ":- a({n}), b.",
    ],
)
def test_a_large_program_does_not_need_the_parser(clause, monkeypatch):
    monkeypatch.delattr(parser, "parse_term")
    assert len(load_text("\n".join(clause.format(n=n) for n in range(300))).clauses) == 300


def test_an_operator_is_in_force_from_its_declaration_on():
    facts = "".join(f"n({n}). " for n in range(reader.LARGE))
    program = load_text(f"{facts} :- op(700, xfx, ===>). a ===> b. {facts}")
    assert [isinstance(part, Clause) and part.heads[0].name for part in program.parts] == [
        False,
        "===>",
        False,
    ]
