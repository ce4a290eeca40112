"""Random programs that collect solutions, and their answers from a Prolog run in each world.

Those for ProbLog collect only facts, since it counts the proofs of a rule that collects in its own way.
The programs have no cycles. Each predicate has one argument, a small number.
"""

import operator
import random
from collections import Counter
from functools import reduce
from itertools import product
from math import prod

from plp.language.loader import load_text
from plp.language.printing import show
from plp.language.terms import Struct, arguments, indicator, make_list, split_list, variables
from plp.language.unification import rename, substitute, unify, variant_key

PRELUDE = """:- use_module(library(lists)). :- use_module(library(aggregate)). :- use_module(library(cut)).
size([],0). size([_|T],N) :- size(T,M), N is M+1.
total([],0). total([H|T],S) :- total(T,R), S is R+H.
has(X,[X|_]). has(X,[_|T]) :- has(X,T).
"""

# Bodies that bind X. P and Q stand for predicates, C for a collector, and U for a use of its list.
SHARED = [
    "P(X)",
    "P(X), Q(_)",
    "P(X), \\+Q(X)",
    "(P(X) ; Q(X))",
    "C(Y,P(Y),L), U",
    "C(Y,(P(Y),Q(Z),Z>=Y),L), U",
    "C(N,(Q(Z),findall(Y,(P(Y),Y=<Z),M),length(M,N)),L), U",
    "listed_P(L), U",
    "P(Z), C(Y,(Q(Y),Y\\=Z),L), U",
]
ORDERLESS = [
    "length(L,X)",
    "sum_list(L,X)",
    "max_list(L,X)",
    "min_list(L,X)",
    "length(L,A), sum_list(L,B), X is B-A",
    "sort(L,S), length(S,X)",
    "sort(L,[X|_])",
    "sort(L,S), last(S,X)",
    "length(L,A), (A > 1, X = 1 ; A =< 0, X = 2)",
    "sort(L,S), \\+length(S,1), X = 3",
    "size(L,X)",
    "total(L,X)",
    "has(X,L)",
    "L = [], X = 0",
    "L \\= [], X = 1",
    "L = [_,_|_], X = 2",
    "L = [_|T], length(T,A), (1 >= A, X = 1 ; A >= 2, A =< 2, X = 2)",
]
# ProbLog has no `->`, its `once` is `call`, and its lists may have another order.
BEYOND = [
    "once(P(X))",
    "once((P(Z),Q(X),X>Z))",
    "(P(X) -> true ; X = 0)",
    "(P(1) -> Q(X) ; Q(2) -> X = 2 ; P(X))",
    "(P(Z), Z > 1 -> Q(X))",
    "(P(X) *-> Q(_) ; X = 3)",
    "Q(X), \\+ (P(Z) -> Z = X ; fail)",
]
ORDERED = ["L = [X|_]", "last(L,X)", "L = [_,X]", "reverse(L,[X|_])"]


def random_collectors(seed, for_problog=False):
    rng = random.Random(seed)
    lines = [f"{rng.choice(['0.3::', '0.6::', '0.8::', ''])}p{n % 2}({rng.randint(1, 3)})." for n in range(4)]
    lines.append(f"0.2::p0({rng.randint(1, 3)}); 0.5::p1({rng.randint(1, 3)}).")
    for number in range(2, rng.randint(4, 5)):
        for _ in range(rng.randint(1, 2) if number == 2 else 1):
            body = rng.choice(SHARED if for_problog else SHARED + BEYOND)
            collector = rng.choice(["findall", "findall", "all", "all_or_none"])
            uses = ORDERLESS + ORDERED if collector == "findall" and not for_problog else ORDERLESS
            body = body.replace("U", rng.choice(uses)).replace("C(", f"{collector}(")
            first, second = (f"p{rng.randrange(2 if for_problog else min(number, 3))}" for _ in "PQ")
            lines.append(f"p{number}(X) :- {body.replace('P', first).replace('Q', second)}.")
        lines.append(f"query(p{number}(_)).")
    lines += [f"listed_p{n}(L) :- findall(X,p{n}(X),L)." for n in range(3)]
    if for_problog:
        lines.append(f"summary({rng.choice(['sum', 'max', 'min', 'avg', 'length'])}<X>) :- p0(X), p1(_).")
        lines.append("rule(1,X) :- p0(X), X > 1. rule(2,X) :- p1(X). rule(3,0). chosen(X) :- cut(rule(X)).")
        lines.append("likely(X) :- between(1,3,X), subquery(p0(X),P,[\\+p1(0)]), P > 0.55.")
        lines.append(f"query({rng.choice(['summary', 'chosen', 'likely'])}(_)).")
    else:
        lines.append(rng.choice(["", "", "query(listed_p0(_))."]))
    return PRELUDE + "\n".join(lines) + "\n"


def answers_by_worlds(text):
    """The probability of each answer that holds in some world."""
    clauses = load_text(text).clauses
    options = [
        list(zip([*c.heads, None], c.distribution.floats, strict=True)) if c.labels else [(c.heads[0], 1)]
        for c in clauses
    ]
    found = Counter()
    for world in product(*options):
        rules = [(head, clause.body) for (head, _), clause in zip(world, clauses, strict=True) if head]
        goals = [head.args[0] for head, _ in rules if indicator(head) == ("query", 1)]
        for name in {show(substitute(goal, b)) for goal in goals for b in _Prolog(rules).solve([goal], {})}:
            found[name] += prod(chance for _, chance in world)
    return found


_ARITHMETIC = {"+": operator.add, "-": operator.sub, ">": operator.gt, ">=": operator.ge, "=<": operator.le}
_LISTS = {
    "length": len,
    "sum_list": sum,
    "max_list": lambda items: max(items, default=None),
    "min_list": lambda items: min(items, default=None),
    "last": lambda items: items[-1] if items else None,
    "sort": lambda items: make_list(sorted(set(items))),
    "reverse": lambda items: make_list(items[::-1]),
}


def _value(term):
    return reduce(_ARITHMETIC[term.name], map(_value, term.args)) if type(term) is Struct else term


class _Prolog:
    """Depth-first search, with no tables."""

    def __init__(self, rules):
        self.rules = rules

    def solve(self, goals, bindings):
        if not goals:
            yield bindings
            return
        for extended in self.step(substitute(goals[0], bindings), bindings):
            yield from self.solve(goals[1:], extended)

    def step(self, goal, bindings):
        name, args = indicator(goal)[0], arguments(goal)
        match name, args:
            case "true" | "fail", ():
                return [bindings] * (name == "true")
            case "," | "call", _:
                return self.solve(args, bindings)
            case ";", (Struct(name="->" | "*->" as arrow, args=(test, then)), otherwise):
                passed = list(self.solve([test], bindings))[: 1 if arrow == "->" else None]
                return (
                    [b for one in passed for b in self.solve([then], one)]
                    if passed
                    else self.solve([otherwise], bindings)
                )
            case ";", _:
                return [b for branch in args for b in self.solve([branch], bindings)]
            case "->" | "once", (test, *then):
                return [b for one in list(self.solve([test], bindings))[:1] for b in self.solve(then, one)]
            case "\\+", _:
                return [] if list(self.solve(args, bindings)) else [bindings]
            case "\\=", _:
                return [] if _equal(*args, bindings) else [bindings]
            case "=" | "is", (left, right):
                return _equal(left, right if name == "=" else _value(right), bindings)
            case "findall" | "all" | "all_or_none", (template, inner, result):
                proofs = list(self.solve([inner], bindings))
                if name != "findall":
                    proofs = {
                        variant_key(substitute(make_list(variables(inner)), b)): b for b in proofs
                    }.values()
                items = [substitute(template, b) for b in proofs]
                return _equal(result, make_list(items), bindings) if items or name != "all" else []
        if name in _ARITHMETIC:
            return [bindings] * _value(goal)
        if name in _LISTS:
            result = _LISTS[name](split_list(args[0])[0])
            return [] if result is None else _equal(args[1], result, bindings)
        return self.resolve(goal, bindings)

    def resolve(self, goal, bindings):
        for head, body in self.rules:
            if indicator(head) == indicator(goal):
                head, *goals = split_list(rename(make_list([head, *body])))[0]
                for extended in _equal(head, goal, bindings):
                    yield from self.solve(goals, extended)


def _equal(left, right, bindings):
    extended = dict(bindings)
    return [extended] if unify(left, right, extended) else []
