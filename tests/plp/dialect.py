"""Random programs in ProbLog's dialect, and both systems' answers to them.

Predicates are numbered. A rule calls any predicate of its own layer or a lower one, and negates only those of
lower layers, so a program is stratified but may have positive cycles.
"""

import random
import warnings
from typing import NamedTuple

import pytest

import plp
from plp.interchange.problog import original_query

VALUES = {"name": ["a", "b", "'C d'"], "number": ["1", "2", "3"], "term": ["f(a)", "[1,2]", "g(b,1.5)"]}
VARIABLES = {"name": ["X", "Y"], "number": ["I", "J"], "term": ["S", "T"]}
PRELUDE = """:- use_module(library(lists)).
:- use_module(library(apply)).
name(a). name(b). name('C d'). number_(1). number_(2). number_(3). term(f(a)). term([1,2]). term(g(b,1.5)).
size(a,1). size(b,3). size(b,2). size('C d',2).
double(N,M) :- M is 2*N.
holds(G) :- call(G).
"""
DOMAINS = {"name": "name", "number": "number_", "term": "term"}

# Goals that need only what is bound in braces, and bind what is in angle brackets.
BUILT_INS = [
    "{number} < {number}",
    "{number} >= 2",
    "{number} =\\= {number}",
    "{number} mod 2 =:= 1",
    "{number} / 2 > 0.75",
    "{number} * 4000000000 > 2 ** 32",
    "abs({number} - 2.5) =< sqrt({number})",
    "{name} \\= {name}",
    "{name} == {name}",
    "{term} \\== {term}",
    "{number} @< {name}",
    "{number} @>= {number}",
    "compare('<',{number},{number})",
    "compound({term}), \\+ is_list({term})",
    "atom({name}), integer({number}), nonvar({term})",
    "{term} = f(_)",
    "functor({term},_,2)",
    "memberchk({name},[a,{name}])",
    "forall(size({name},L0), L0 >= {number})",
    "findall(L1,size({name},L1),F1), sum_list(F1,Z1), Z1 > {number}",
    "findall(L2,size(L2,_),F2), sort(F2,Z2), nth1({number},Z2,{name})",
    "maplist(double,[1,{number}],[_,Z3]), Z3 > 3",
    "<number> is {number} mod 3 + 1",
    "<number> is max({number},2)",
    "<number> is ({number} + 3) // 2",
    "between(1,{number},<number>)",
    "plus({number},<number>,4)",
    "length([{name},{term}],<number>)",
    "member(<name>,[b,{name}])",
    "select(<number>,[1,{number}],_)",
    "append(_,[<name>|_],[a,b])",
    "size(<name>,<number>)",
    "f(<name>,<number>) = f({name},{number})",
    "arg(1,h({term},x),<term>)",
    "select_uniform(u,[a,b,'C d'],<name>,_)",
    "select_weighted({name},[1,3],[1,2],<number>,_)",
]


class Predicate(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    layer: int


def random_program(seed):
    return _Generator(random.Random(seed)).program()


class _Generator:
    def __init__(self, rng):
        self.rng = rng
        kinds = ["name", "name", "number", "number", "term"]
        self.predicates = [
            Predicate(f"p{n}", tuple(rng.choices(kinds, k=rng.choice([0, 1, 1, 1, 2]))), n // 2)
            for n in range(rng.randint(4, 7))
        ]

    def program(self):
        rng, lines = self.rng, []
        for predicate in self.predicates:
            lines += [self.fact(predicate) for _ in range(rng.randint(1, 3) if predicate.layer == 0 else 0)]
            lines += [self.rule(predicate) for _ in range(rng.randint(predicate.layer > 0, 2))]
            lines += [self.inhibitor(predicate)] if predicate.layer and rng.random() < 0.15 else []
        lines += rng.choice([self.countdown, self.list_walk, list, list])()
        for predicate in rng.sample(self.predicates, 3):
            args = [rng.choice(["_", "_", *VALUES[kind]]) for kind in predicate.kinds]
            lines.append(f"query({_atom(predicate.name, args)}).")
        if rng.random() < 0.4:
            atom = self.ground_atom(rng.choice(self.predicates))
            lines.append(f"evidence({atom},{rng.choice(['true', 'false', 'false'])}).")
        return PRELUDE + "\n".join(lines) + "\n"

    def chance(self):
        return self.rng.choice(["0.1", "0.25", "0.3", "0.4", "0.45", "1/3"])

    def ground_atom(self, predicate):
        return _atom(predicate.name, [self.rng.choice(VALUES[kind]) for kind in predicate.kinds])

    def fact(self, predicate):
        heads = [self.ground_atom(predicate) for _ in range(self.rng.choice([1, 1, 1, 2]))]
        return (
            f"{heads[0]}."
            if self.rng.random() < 0.1
            else "; ".join(f"{self.chance()}::{h}" for h in heads) + "."
        )

    def rule(self, predicate):
        rng, bound = self.rng, set()
        body = [self.goal(predicate.layer, bound) for _ in range(rng.randint(1, 3))]
        kind = rng.choice(["certain", "certain", "chance", "disjunction", "computed"])
        if any("findall" in goal or "forall" in goal for goal in body):
            kind = "certain"  # ProbLog takes their own variables for unbound ones of the choice
        heads = [predicate]
        if kind == "disjunction":
            heads.append(rng.choice([p for p in self.predicates if p.layer == predicate.layer]))
        atoms = [_atom(head.name, [self.given(k, bound) for k in head.kinds]) for head in heads]
        if kind == "computed":
            body.append(f"P is 1 / ({self.given('number', bound)} + 1)")
        labels = [{"certain": "", "computed": "P::"}.get(kind, f"{self.chance()}::") for _ in atoms]
        return f"{'; '.join(map(str.__add__, labels, atoms))} :- {', '.join(body)}."

    def inhibitor(self, predicate):
        bound = set()
        goal = self.call(predicate.layer - 1, bound)
        head = _atom(predicate.name, [self.given(kind, bound) for kind in predicate.kinds])
        return f"{self.chance()}::\\+{head} :- {goal}."

    def goal(self, layer, bound):
        rng = self.rng
        match rng.choice(["call"] * 6 + ["built-in"] * 3 + ["not", "not", "neither", "or", "meta", "domain"]):
            case "built-in":
                return self.built_in(bound)
            case "not" if layer:
                return f"\\+{self.test(layer - 1, bound, '_')}"
            case "neither" if layer:
                return f"\\+ ({self.test(layer - 1, bound)}{rng.choice(',;')} {self.test(layer - 1, bound)})"
            case "or":
                return f"({self.test(layer, bound)} ; {self.test(layer, bound)}, {self.test(layer, bound)})"
            case "meta":
                name, _, args = self.call(layer, bound).partition("(")
                return (
                    rng.choice([f"call({name},{args}", f"holds({name}({args})"]) if args else f"call({name})"
                )
            case "domain":
                kind = rng.choice(list(DOMAINS))
                return f"{DOMAINS[kind]}({self.binding(kind, bound)})"
        return self.call(layer, bound)

    def built_in(self, bound):
        text = self.rng.choice(BUILT_INS)
        for opening, closing, pick in (("{", "}", self.given), ("<", ">", self.binding)):
            for kind in VALUES:
                while (hole := f"{opening}{kind}{closing}") in text:
                    text = text.replace(hole, pick(kind, bound), 1)
        return text

    def callee(self, layer):
        return self.rng.choice(
            [p for p in self.predicates if p.layer <= layer - (layer and self.rng.random() < 0.6)]
        )

    def call(self, layer, bound):
        callee = self.callee(layer)
        pick = [self.binding] * 5 + [self.given, lambda *_: "_"]
        return _atom(callee.name, [self.rng.choice(pick)(kind, bound) for kind in callee.kinds])

    def test(self, layer, bound, *wildcard):
        callee = self.callee(layer)
        return _atom(
            callee.name, [self.rng.choice([self.given(k, bound)] * 2 + [*wildcard]) for k in callee.kinds]
        )

    def given(self, kind, bound):
        return self.rng.choice([v for v in VARIABLES[kind] if v in bound] * 6 + VALUES[kind])

    def binding(self, kind, bound):
        bound.add(variable := self.rng.choice(VARIABLES[kind]))
        return variable

    def countdown(self):
        return [
            f"state(0,a) :- {self.test(9, set())}.",
            f"state(0,b) :- \\+{self.test(9, set())}.",
            f"{self.chance()}::state(N,X); {self.chance()}::state(N,b) :- N > 0, M is N - 1, state(M,X).",
            f"query(state({self.rng.randint(1, 3)},_)).",
        ]

    def list_walk(self):
        test = self.test(9, {"X"})
        return [
            "kept([],[]).",
            f"kept([X|Xs],[X|Ys]) :- {test}, kept(Xs,Ys).",
            f"{self.chance()}::kept([X|Xs],Ys) :- \\+{test}, kept(Xs,Ys).",
            "query(kept([a,b,a],_)).",
        ]


def _atom(name, args):
    return f"{name}({','.join(args)})" if args else name


def plp_answers(text, **options):
    """The answers that are not 0, under the names that both systems share."""
    with warnings.catch_warnings(action="ignore"):
        answers = plp.query(plp.parse(text), **options)
    return {original_query(query): float(answer) for query, answer in answers.items() if float(answer)}


def problog_answers(text, compiler="sdd"):
    from problog import get_evaluatable
    from problog.program import PrologString

    with warnings.catch_warnings(action="ignore"):
        answers = get_evaluatable(compiler).create_from(PrologString(text)).evaluate()
    return comparable(answers)


def comparable(answers):
    return {original_query(str(query)): value for query, value in answers.items() if value > 1e-13}


def close_to(answers):
    return pytest.approx(answers, rel=1e-7)
