"""Random answer-set programs, and their answers by a brute force that calls clingo on each total choice.

A program is drawn in two forms at once: as plp reads it, and as plain clingo text for each outcome of each
choice. So the brute force shares no code with plp.
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from math import prod

import clingo

ATOMS = ["a", "b", "c", "d", "-a", "p(1)", "p(2)", "p(3)", "q(1)", "q(2)"]
RELATIONS = ["<", "<=", "=", "!=", ">=", ">"]
TENTHS = [0, 1, 2, 3, 3, 4, 5, 5, 6, 7, 8, 9, 10]


@dataclass
class Case:
    written: list = field(default_factory=list)
    plain: list = field(default_factory=list)
    choices: list = field(default_factory=list)  # the text of each outcome, and each extreme distribution
    queries: list = field(default_factory=list)  # the literals that are asked, and those that are given
    evidence: list = field(default_factory=list)

    @property
    def text(self):
        asked = [f"#query({name(*query)})" for query in self.queries]
        return "\n".join([*self.written, *asked, *(f"evidence({literal})." for literal in self.evidence)])

    @property
    def has_intervals(self):
        return any(len(corners) > 1 for _, corners in self.choices)

    def add(self, text):
        self.written.append(text)
        self.plain.append(text)

    def choose(self, texts, *corners):
        weights = [
            [Fraction(n, 10) for n in (*tenths, 10 - sum(tenths))] for tenths in dict.fromkeys(corners)
        ]
        self.choices.append(([*texts, ""], weights))


def name(goal, given):
    return " | ".join(", ".join(side) for side in (goal, given) if side)


def random_case(seed):
    draw, case = Draw(seed), Case()
    case.add("#const n = 3. item(1..n). #show a/0.")
    while prod(len(texts) for texts, _ in case.choices) < 6:
        draw.choice([draw.fact, draw.fact, draw.interval, draw.rule, draw.disjunction, draw.family])(case)
    for _ in range(draw.randint(3, 7)):
        case.add(draw.choice(draw.certain_rules)())
    if draw.random() < 0.25:
        draw.statistical(case)
    queries = [((draw.atom(),), ()) for _ in range(3)] + [(("r(1)",), ())]
    queries += [(draw.literals(1, 2), draw.literals(0, 1)) for _ in range(draw.randint(0, 2))]
    case.queries, case.evidence = list(dict.fromkeys(queries)), draw.literals(0, draw.random() < 0.4)
    return case


def layered_case(seed, free=2):
    """Mostly stratified, apart from so many free choices in their several spellings."""
    draw, case = Draw(seed), Case()
    draw.atoms = ["f(1)", "f(2)", "f(3)", "f(4)"]
    for atom in draw.atoms:
        case.written.append(f"{(tenths := draw.choice(TENTHS[1:-1])) / 10}::{atom}.")
        case.choose([f"{atom}."], (tenths,))
    case.add(f"x :- {draw.body(2)}. x :- {draw.body(2)}. y :- {draw.body()}. y :- f(4), x.")
    draw.atoms = ["x", "y", *draw.atoms[: draw.randint(0, 1)]]
    layers = [draw.free_choice] * free + [draw.layer] * 3
    for number, layer in enumerate(draw.sample(layers[:-2], free + 1) + layers[-2:]):
        draw.atoms += layer(case, f"u({number})", f"v({number})")
    if draw.random() < 0.3:
        case.add(f":- {draw.body(2)}.")
    queries = [((atom,), ()) for atom in draw.atoms[:1:-1]]
    queries += [(draw.literals(1, 2), draw.literals(0, 1))] * bool(free)
    case.queries, case.evidence = list(dict.fromkeys(queries)), draw.literals(0, 1)
    return case


class Draw(random.Random):
    atoms = ATOMS

    def __init__(self, seed):
        super().__init__(seed)
        self.certain_rules = [
            *[lambda: f"{self.atom()} :- {self.body()}."] * 4,
            *[lambda: f"{' ; '.join(self.sample(ATOMS, self.randint(2, 3)))} :- {self.body(0)}."] * 2,
            self.head_cycle,
            lambda: f"{{ {self.atom()}; {self.atom()} }} :- {self.body(0)}.",
            lambda: f"{self.randint(0, 1)} {{ {self.unary()}(X) : item(X) }} 2 :- {self.body(0)}.",
            lambda: f"{self.unary()}(1;2) :- {self.body()}.",
            lambda: f"r(X) : {self.unary()}(X) ; s :- {self.body(0)}.",  # plp refuses a recursive one
            lambda: f"{self.atom()} :- {self.unary()}(X) : {self.unary()}(X), X < n.",
            lambda: f"{self.atom()} :- {self.aggregate()}.",
            lambda: f"{self.atom()} :- {self.aggregate()}, {self.body()}.",
            lambda: f"{self.atom()} :- not not {self.atom()}.",
            lambda: f"{self.choice(['', self.atom(), self.atom()])} :- {self.comparison()}.",
            lambda: f":- {self.body(2)}.",
        ]

    def atom(self):
        return self.choice(self.atoms)

    def unary(self):
        return self.choice("pq")

    def literals(self, least, most):
        return tuple("not " * (self.random() < 0.3) + self.atom() for _ in range(self.randint(least, most)))

    def body(self, least=1):
        return ", ".join(self.literals(least, 2))

    def free_choice(self, case, u, v):
        body = self.body()
        if self.random() < 0.15:
            lower, upper = sorted(self.choices(TENTHS, k=2))
            case.written.append(f"[{lower}/10, {upper}/10]::{u} :- {body}.")
            case.choose([f"{u} :- {body}."], (lower,), (upper,))
            return [u]
        spellings = [
            *[f"{{ {u}; {v} }} :- {body}."] * 2,
            f"{{ {u} }} :- {body}. {{ {v} }} :- {u}. {u} :- {v}, {self.body()}.",
            f"{u} :- {body}, not {v}. {v} :- {self.choice([body, self.body()])}, not {u}.",
            f"{u} ; {v} :- {body}.",
            f"{u} ; -{u} ; {v} :- {body}.",
            f"{u} :- not w{u}, not {v}. {v} :- not {u}, not w{u}. w{u} :- not {u}, not {v}.",
        ]
        case.add(self.choice(spellings))
        for atom in self.sample([u, v], self.choice([0, 0, 0, 1, 1, 2])):
            case.add(f"{atom} :- {self.body(2)}.")
        return [u, v]

    def layer(self, case, u, v):
        elements = "; ".join(f"{self.randint(-1, 3)},{i} : {self.body()}" for i in range(3))
        rules = [
            f"{u} :- {self.body()}. {u} :- {self.body(2)}.",
            f"{u} :- #sum {{ {elements} }} {self.choice(RELATIONS)} {self.randint(1, 3)}.",
            f"{u} :- {self.body(2)}. {v} :- {self.body()}. {u} :- {v}, {self.body()}. {v} :- {u}.",
            f"{u} :- {self.body(2)}. {v} :- {u}. {u} :- #count {{ 1 : {v}; 2 : {self.atom()}; 3 : y }} > 1.",
        ]
        if self.random() < 0.15:
            case.written.append(f"0.2::{u}; 0.5::{v} :- {(body := self.body())}.")
            case.choose([f"{u} :- {body}.", f"{v} :- {body}."], (2, 5))
            return [u, v]
        case.add(self.choice(rules))
        return [u]

    def head_cycle(self):
        x, y = self.sample(ATOMS, 2)
        return f"{x} ; {y} :- {self.body(0)}. {x} :- {y}. {y} :- {x}, {self.literals(1, 1)[0]}."

    def aggregate(self):
        function = self.choice(["count", "sum", "sum", "min", "max"])
        elements = [f"{self.randint(-2, 3)},{i} : {self.body()}" for i in range(self.randint(1, 3))]
        elements += [f"X : {self.unary()}(X)"] * self.randint(0, 1)
        return f"#{function} {{ {'; '.join(elements)} }} {self.choice(RELATIONS)} {self.randint(0, 3)}"

    def comparison(self):
        left = f"#{self.choice(['count', 'sum'])} {{ X : {self.unary()}(X) }} = A"
        right = f"B = #{self.choice(['count', 'sum'])} {{ X : {self.unary()}(X); -1,z : {self.atom()} }}"
        test = self.choice(["2*A {} B + 1", "C = A + B, C {} n", "A - B {} -A", "A*B {} 2", "A {} 1, B > A"])
        return f"{left}, {right}, {test.format(self.choice(RELATIONS))}"

    def fact(self, case):
        atom, tenths = self.atom(), self.choice(TENTHS)
        case.written.append(f"{tenths / 10}::{atom}.")
        case.choose([f"{atom}."], (tenths,))

    def interval(self, case):
        atom, (lower, upper) = self.atom(), sorted(self.choices(TENTHS, k=2))
        case.written.append(f"[{lower / 10}, {upper}/10]::{atom}.")
        case.choose([f"{atom}."], (lower,), (upper,))

    def rule(self, case):
        rule, tenths = f"{self.atom()} :- {self.body()}.", self.choice(TENTHS)
        case.written.append(f"{tenths / 10}::{rule}")
        case.choose([rule], (tenths,))

    def disjunction(self, case):
        heads, body, first = (self.atom(), self.atom()), self.body(0), self.choice(TENTHS)
        tenths = first, self.randint(0, 10 - first)
        case.written.append(f"{tenths[0] / 10}::{heads[0]}; {tenths[1] / 10}::{heads[1]} :- {body}.")
        case.choose([f"{head} :- {body}." for head in heads], tenths)

    def family(self, case):
        """One clause that makes a choice for each of its instances."""
        head, goal, tenths = self.atom(), self.unary(), self.randint(1, 9)
        written, instance = self.choice(
            [
                (f"{tenths / 10}::{goal}(1..2).", lambda x: (f"{goal}({x}).", tenths)),
                (
                    f"{tenths / 10}::{head} :- {goal}(X), X < 3.",
                    lambda x: (f"{head} :- {goal}({x}).", tenths),
                ),
                (f"X/10::{goal}(X) :- item(X), X != n.", lambda x: (f"{goal}({x}).", x)),
            ]
        )
        case.written.append(written)
        for text, chance in map(instance, (1, 2)):
            case.choose([text], (chance,))

    def statistical(self, case):
        (lower, upper), given = sorted([self.choice(TENTHS), self.choice([10, *TENTHS])]), "p(X), not d"
        case.written.append(f"(q(X) | {given})[{lower / 10}, {upper / 10}].")
        counts = f"#count {{ X : q(X), {given} }} = A, #count {{ X : {given} }} = B"
        case.plain.append(
            f"{{ q(X) }} :- {given}. :- {counts}, 10*A < {lower}*B. :- {counts}, 10*A > {upper}*B."
        )


def stable_models(text):
    control = clingo.Control(["0", "--warn=none", "--eq=0"])  # that preprocessing can lose models
    control.add("base", [], text)
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        return list({frozenset(map(str, model.symbols(atoms=True))) for model in models})


def holds(literals, model):
    return all((literal.removeprefix("not ") in model) != literal.startswith("not ") for literal in literals)


class BruteForce:
    """Every answer is given that there is a stable model, and is None if the evidence is impossible."""

    def __init__(self, case):
        self.case = case
        picks = list(product(*(range(len(texts)) for texts, _ in case.choices)))
        texts = ([texts[i] for (texts, _), i in zip(case.choices, pick, strict=True)] for pick in picks)
        models = [stable_models("\n".join([*case.plain, *chosen])) for chosen in texts]
        self.corners = [
            [
                (weight, found)
                for pick, found in zip(picks, models, strict=True)
                if (weight := prod(weights[i] for weights, i in zip(corner, pick, strict=True)))
            ]
            for corner in product(*(corners for _, corners in case.choices))
        ]
        self.lost = [sum(weight for weight, found in worlds if not found) for worlds in self.corners]

    def bounds(self, goal, given):
        evidence, lowers, uppers = [*self.case.evidence, *given], [], []
        for worlds in self.corners:
            every, some = Counter(), Counter()
            for weight, models in worlds:
                seen = {holds(goal, model) if holds(evidence, model) else None for model in models}
                some.update(dict.fromkeys(seen, weight))
                every.update(dict.fromkeys(seen, weight) if len(seen) == 1 else ())
            if some[True] or some[False]:
                lowers.append(every[True] / (every[True] + some[False]) if some[False] else 1)
                uppers.append(some[True] / (some[True] + every[False]) if some[True] else 0)
        return (min(lowers), max(uppers)) if lowers else None

    def maxent(self, goal, given):
        def share(literals):
            return sum(w * sum(holds(literals, m) for m in ms) / len(ms) for w, ms in self.corners[0] if ms)

        evidence = [*self.case.evidence, *given]
        return share([*evidence, *goal]) / share(evidence) if share(evidence) else None

    def masses(self, atoms):
        masses = Counter()
        for weight, models in self.corners[0]:
            fitting = (model for model in models if holds(self.case.evidence, model))
            masses[frozenset(tuple(atom in model for atom in atoms) for model in fitting)] += weight
        del masses[frozenset()]
        return {focal: mass / masses.total() for focal, mass in masses.items()}
