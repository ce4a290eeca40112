"""The models that `spellings.py` times, each in several spellings, with answers worked out apart."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import combinations
from math import comb, prod
from random import Random
from typing import NamedTuple


class Model(NamedTuple):
    """Each spelling defines `answer/1` from the shared clauses. `answers` has its nonzero probabilities."""

    shared: str
    answers: Mapping[object, float]
    spellings: Mapping[str, str]


MODELS: dict[str, tuple[Callable[[int], Model], int]] = {}


def model(size: int) -> Callable[[Callable[[int], Model]], Callable[[int], Model]]:
    def add(function: Callable[[int], Model]) -> Callable[[int], Model]:
        MODELS[function.__name__] = function, size
        return function

    return add


def each(form: str, values: Iterable[object], separator: str = " ") -> str:
    return separator.join(form.format(value) for value in values)


def one_of(form: str, values: Iterable[object]) -> str:
    """The heads of a disjunction whose outcomes are equally likely."""
    values = list(values)
    return each(f"1/{len(values)}::{form}", values, "; ")


def binomial(n: int, p: float) -> dict[object, float]:
    return {k: float(comb(n, k) * Fraction(p) ** k * (1 - Fraction(p)) ** (n - k)) for k in range(n + 1)}


def at_least(k: int, n: int, p: float) -> float:
    return 1 - sum(comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k))


def after(
    steps: Iterable[Callable[[int], Iterable[tuple[int, float]]]], start: int = 0
) -> dict[object, float]:
    """The distribution of a Markov chain's last state."""
    now = {start: 1.0}
    for step in steps:
        before, now = now, {}
        for state, p in before.items():
            for following, q in step(state):
                now[following] = now.get(following, 0) + p * q
    return dict(now.items())


def hypergeometric(total: int, good: int, drawn: int) -> dict[object, float]:
    ways = {k: comb(good, k) * comb(total - good, drawn - k) for k in range(drawn + 1)}
    return {k: count / comb(total, drawn) for k, count in ways.items() if count}


def dice(n: int) -> str:
    return f"die(I) :- between(1,{n},I). {one_of('roll(I,{})', range(1, 7))} :- die(I)."


def coins(n: int, p: float) -> str:
    return f"coin(I) :- between(1,{n},I). {p}::heads(I) :- coin(I)."


def bids(n: int) -> tuple[str, list[int]]:
    """Facts for doubtful bids of different amounts, and the amounts in the order of the bidders."""
    amounts = Random(n).sample(range(10 * n), n)
    return " ".join(f"0.01::bid({k},{amount})." for k, amount in enumerate(amounts)), amounts


# Counts and sums


@model(100)
def count_heads(n: int) -> Model:
    return Model(
        coins(n, 0.3),
        binomial(n, 0.3),
        {
            "recursion": f"""n(0,0). n(I,K) :- I > 0, J is I-1, n(J,L),
                (heads(I), K is L+1 ; \\+heads(I), K = L).
                answer(K) :- n({n},K).""",
            "findall": "answer(K) :- findall(I, heads(I), L), length(L,K).",
            "include": f"answer(K) :- numlist(1,{n},All), include(heads,All,L), length(L,K).",
            "foldl": f"""add(I,A,B) :- (heads(I) -> B is A+1 ; B = A).
                answer(K) :- numlist(1,{n},All), foldl(add,All,0,K).""",
            "own list": f"""up([],[]). up([I|T],[I|U]) :- heads(I), up(T,U).
                up([I|T],U) :- \\+heads(I), up(T,U).
                answer(K) :- numlist(1,{n},All), up(All,L), length(L,K).""",
        },
    )


@model(20)
def sum_of_dice(n: int) -> Model:
    rolls, total = each("roll({0},D{0})", range(1, n + 1), ", "), each("D{}", range(1, n + 1), "+")
    return Model(
        dice(n),
        after([lambda s: [(s + face, 1 / 6) for face in range(1, 7)]] * n),
        {
            "recursion": f"""s(0,0). s(I,S) :- I > 0, J is I-1, s(J,R), roll(I,D), S is R+D.
                answer(S) :- s({n},S).""",
            "accumulator": f"""s(0,S,S). s(I,A,S) :- I > 0, roll(I,D), B is A+D, J is I-1, s(J,B,S).
                answer(S) :- s({n},0,S).""",
            "one body": f"answer(S) :- {rolls}, S is {total}.",
            "findall": "answer(S) :- findall(D, roll(_,D), L), sum_list(L,S).",
            "maplist": f"answer(S) :- numlist(1,{n},Is), maplist(roll,Is,L), sum_list(L,S).",
            "own list": f"""rolls(0,[]). rolls(I,[D|L]) :- I > 0, roll(I,D), J is I-1, rolls(J,L).
                answer(S) :- rolls({n},L), sum_list(L,S).""",
        },
    )


@model(60)
def count_sixes(n: int) -> Model:
    return Model(
        dice(n),
        binomial(n, 1 / 6),
        {
            "recursion": f"""n(0,0). n(I,K) :- I > 0, J is I-1, n(J,L), roll(I,D),
                (D =:= 6 -> K is L+1 ; K = L).
                answer(K) :- n({n},K).""",
            "findall": "answer(K) :- findall(I, roll(I,6), L), length(L,K).",
            "findall, tested": "answer(K) :- findall(I, (roll(I,D), D > 5), L), length(L,K).",
        },
    )


@model(40)
def total_claims(n: int) -> Model:
    sizes = [1 + 7 * k % 10 for k in range(n)]
    steps = [lambda s, size=size: [(s, 0.8), (s + size, 0.2)] for size in sizes]
    return Model(
        " ".join(f"0.2::claim({k},{size}). size({k},{size})." for k, size in enumerate(sizes)),
        after(steps),
        {
            "recursion": f"""t({n},0). t(I,S) :- size(I,W), J is I+1, t(J,R),
                (claim(I,W), S is R+W ; \\+claim(I,W), S = R). answer(S) :- t(0,S).""",
            "findall": "answer(S) :- findall(W, claim(_,W), L), sum_list(L,S).",
            "findall, foldl": "answer(S) :- findall(W, claim(_,W), L), foldl(plus,L,0,S).",
            "findall of pairs": """t([],0). t([_-W|L],S) :- t(L,R), S is R+W.
                answer(S) :- findall(I-W, claim(I,W), L), t(L,S).""",
        },
    )


@model(200)
def parity(n: int) -> Model:
    return Model(
        coins(n, 0.01),
        {"odd": (1 - 0.98**n) / 2},
        {
            "negation": f"""odd(I) :- I > 0, J is I-1, (heads(I), \\+odd(J) ; \\+heads(I), odd(J)).
                answer(odd) :- odd({n}).""",
            "findall": "answer(odd) :- findall(I, heads(I), L), length(L,K), K mod 2 =:= 1.",
        },
    )


@model(101)
def majority(n: int) -> Model:
    return Model(
        coins(n, 0.45),
        {"yes": at_least(n // 2 + 1, n, 0.45)},
        {
            "threshold": f"answer(yes) :- findall(I, heads(I), L), length(L,K), K > {n // 2}.",
            "two counts": """answer(yes) :- findall(I, heads(I), For), findall(I, (coin(I),
                \\+heads(I)), Against),
                length(For,F), length(Against,A), F > A.""",
            "margin": f"""m(0,0). m(I,M) :- I > 0, J is I-1, m(J,L),
                (heads(I), M is L+1 ; \\+heads(I), M is L-1).
                answer(yes) :- m({n},M), M > 0.""",
        },
    )


@model(30)
def distinct_faces(n: int) -> Model:
    return Model(
        dice(n),
        after([lambda seen: [(seen, seen / 6), (min(seen + 1, 6), 1 - seen / 6)][seen == 0 :]] * n),
        {
            "seen": """seen(D) :- roll(_,D). answer(K) :- findall(D,
                (between(1,6,D), once(seen(D))), L), length(L,K).""",
            "sort": "answer(K) :- findall(D, roll(_,D), L), sort(L,S), length(S,K).",
        },
    )


# k of n


@model(500)
def two_of_many(n: int) -> Model:
    return Model(
        coins(n, 0.002),
        {"yes": at_least(2, n, 0.002)},
        {
            "less": "answer(yes) :- heads(A), heads(B), A < B.",
            "differ": "answer(yes) :- heads(A), heads(B), A \\= B.",
            "findall": "answer(yes) :- findall(I, heads(I), [_,_|_]).",
        },
    )


@model(300)
def four_of_many(n: int) -> Model:
    differ = ", ".join(f"{a} \\= {b}" for a, b in combinations("ABCD", 2))
    return Model(
        coins(n, 0.01),
        {"yes": at_least(4, n, 0.01)},
        {
            "less": "answer(yes) :- heads(A), heads(B), heads(C), heads(D), A < B, B < C, C < D.",
            "differ": f"answer(yes) :- heads(A), heads(B), heads(C), heads(D), {differ}.",
            "recursion": """from(_,0). from(A,K) :- K > 0, heads(B), B > A, L is K-1, from(B,L).
                answer(yes) :- from(0,4).""",
            "findall": "answer(yes) :- findall(I, heads(I), L), length(L,K), K >= 4.",
        },
    )


@model(500)
def exactly_one(n: int) -> Model:
    return Model(
        coins(n, 0.002),
        {"yes": n * 0.002 * 0.998 ** (n - 1)},
        {
            "no other": "other(A) :- heads(B), B \\= A. answer(yes) :- heads(A), \\+other(A).",
            "forall": "answer(yes) :- heads(A), forall(heads(B), B = A).",
            "findall": "answer(yes) :- findall(I, heads(I), [_]).",
        },
    )


@model(2000)
def all_work(n: int) -> Model:
    return Model(
        coins(n, 0.999),
        {"yes": 0.999**n},
        {
            "negation": "fault :- coin(I), \\+heads(I). answer(yes) :- \\+fault.",
            "forall": "answer(yes) :- forall(coin(I), heads(I)).",
            "maplist": "answer(yes) :- findall(I, coin(I), L), maplist(heads,L).",
            "count": f"answer(yes) :- findall(I, heads(I), L), length(L,{n}).",
        },
    )


@model(500)
def run_of_three(n: int) -> Model:
    lengths = after([lambda k: [(3, 1.0)] if k == 3 else [(0, 0.9), (k + 1, 0.1)]] * n)
    return Model(
        coins(n, 0.1),
        {"yes": lengths[3]},
        {
            "window": "answer(yes) :- heads(I), J is I+1, heads(J), K is J+1, heads(K).",
            "compared": "answer(yes) :- heads(I), heads(J), J =:= I+1, heads(K), K =:= J+1.",
            "forall": f"answer(yes) :- between(3,{n},K), I is K-2, forall(between(I,K,J), heads(J)).",
        },
    )


@model(300)
def both_kinds(n: int) -> Model:
    return Model(
        f"{coins(n, 0.01)} 0.5::red(I) :- coin(I). 0.2::blue(I) :- coin(I).",
        {"yes": 1 - 0.995**n - 0.998**n + 0.994**n},
        {
            "two rules": "r :- heads(A), red(A). b :- heads(A), blue(A). answer(yes) :- r, b.",
            "one body": "answer(yes) :- heads(A), red(A), heads(B), blue(B).",
            "mixed": "answer(yes) :- heads(A), heads(B), red(A), blue(B).",
            "called": "holds(G) :- G. answer(yes) :- holds((heads(A), red(A), heads(B), blue(B))).",
        },
    )


# Extremes


@model(1000)
def highest_bid(n: int) -> Model:
    facts, amounts = bids(n)
    return Model(
        facts,
        {amount: 0.01 * 0.99**rank for rank, amount in enumerate(sorted(amounts, reverse=True))},
        {
            "negation": "answer(X) :- bid(_,X), \\+ (bid(_,Y), Y > X).",
            "rival": "beaten(B) :- bid(B,X), bid(C,Y), C \\= B, Y >= X. answer(X) :- bid(B,X), \\+beaten(B).",
            "max_list": "answer(X) :- findall(Y, bid(_,Y), L), max_list(L,X).",
            "sort": "answer(X) :- findall(Y, bid(_,Y), L), sort(L,S), last(S,X).",
            "sort, reverse": "answer(X) :- findall(Y, bid(_,Y), L), sort(L,S), reverse(S,[X|_]).",
            "own maximum": """m([X],X). m([X,Y|L],M) :- m([Y|L],N), M is max(X,N).
                answer(X) :- findall(Y, bid(_,Y), L), m(L,X).""",
        },
    )


@model(300)
def second_price(n: int) -> Model:
    facts, amounts = bids(n)
    ranked = enumerate(sorted(amounts, reverse=True))
    return Model(
        facts,
        {amount: rank * 0.01**2 * 0.99 ** (rank - 1) for rank, amount in ranked if rank},
        {
            "negation": """one(X) :- bid(_,Y), Y > X. two(X) :- bid(_,Y), Y > X, one(Y).
                answer(X) :- bid(_,X), one(X), \\+two(X).""",
            "count": "answer(X) :- bid(_,X), findall(Y, (bid(_,Y), Y > X), L), length(L,1).",
            "sort": "answer(X) :- findall(N, (bid(_,Y), N is -Y), L), sort(L,[_,M|_]), X is -M.",
        },
    )


@model(200)
def highest_die(n: int) -> Model:
    return Model(
        dice(n),
        {face: (face / 6) ** n - ((face - 1) / 6) ** n for face in range(1, 7)},
        {
            "recursion": f"""m(0,1). m(I,M) :- I > 0, J is I-1, m(J,L), roll(I,D), M is max(L,D).
                answer(M) :- m({n},M).""",
            "negation": "answer(M) :- roll(_,M), \\+ (roll(_,D), D > M).",
            "max_list": "answer(M) :- findall(D, roll(_,D), L), max_list(L,M).",
            "maplist": f"answer(M) :- numlist(1,{n},Is), maplist(roll,Is,L), max_list(L,M).",
        },
    )


@model(1000)
def first_success(n: int) -> Model:
    return Model(
        coins(n, 0.01),
        {k: 0.01 * 0.99 ** (k - 1) for k in range(1, n + 1)},
        {
            "recursion": f"""from(I,I) :- heads(I). from(I,K) :- I < {n}, \\+heads(I), J is I+1, from(J,K).
                answer(K) :- from(1,K).""",
            "negation": "answer(K) :- heads(K), \\+ (heads(J), J < K).",
            "between": "answer(K) :- heads(K), L is K-1, \\+ (between(1,L,J), heads(J)).",
            "once": "answer(K) :- once(heads(J)), K = J.",
            "findall": "answer(K) :- findall(I, heads(I), [K|_]).",
        },
    )


@model(30)
def shortest_path(n: int) -> Model:
    """Stages in a row, each with a short road that may be shut and a long one that never is."""
    return Model(
        " ".join(f"0.7::road({k},{k + 1},1). road({k},{k + 1},2)." for k in range(n))
        + " path(0,0). path(Y,D) :- path(X,C), road(X,Y,W), D is C+W.",
        {n + slow: p for slow, p in enumerate(binomial(n, 0.3).values())},
        {
            "negation": f"answer(D) :- path({n},D), \\+ (path({n},E), E < D).",
            "min_list": f"answer(D) :- findall(E, path({n},E), L), min_list(L,D).",
            "by stages": f"""leg(X,Y,W) :- road(X,Y,W), \\+ (road(X,Y,V), V < W).
                d(0,0). d(Y,D) :- d(X,C), leg(X,Y,W), D is C+W. answer(D) :- d({n},D).""",
        },
    )


# Draws


@model(365)
def same_day(n: int) -> Model:
    meeting = "answer(yes) :- day(ann,D), day(bob,D)."
    return Model(
        "",
        {"yes": 1 / n},
        {
            "disjunction": f"{one_of('day(P,{})', range(1, n + 1))}. {meeting}",
            "select_uniform": f"day(P,D) :- numlist(1,{n},L), select_uniform(P,L,D,_). {meeting}",
            "select_weighted": f"""day(P,D) :- findall((2,X), between(1,{n},X), L), select_weighted(P,L,D,_).
                {meeting}""",
        },
    )


@model(3)
def urn(n: int) -> Model:
    """Red balls among those drawn from 8 red and 12 blue, without replacement."""
    return Model(
        f"balls([{','.join(['red'] * 8 + ['blue'] * 12)}]). worth(red,1). worth(blue,0).",
        hypergeometric(20, 8, n),
        {
            "counts": f"""P::red(I,K) :- P is (8-K)/(21-I).
                n(0,0). n(I,K) :- I > 0, J is I-1, n(J,L), (red(I,L), K is L+1 ; \\+red(I,L), K = L).
                answer(K) :- n({n},K).""",
            "select_uniform": f"""n(0,_,0).
                n(I,L,K) :- I > 0, select_uniform(I,L,B,Rest), J is I-1, n(J,Rest,M), worth(B,W), K is M+W.
                answer(K) :- balls(L), n({n},L,K).""",
        },
    )


@model(2)
def hearts(n: int) -> Model:
    deck = ",".join(f"c({suit},{rank})" for suit in "hsdc" for rank in range(1, 14))
    return Model(
        f"deck([{deck}]). worth(c(h,_),1). worth(c(S,_),0) :- S \\= h.",
        hypergeometric(52, 13, n),
        {
            "counts": f"""P::heart(I,K) :- P is (13-K)/(53-I).
                n(0,0). n(I,K) :- I > 0, J is I-1, n(J,L), (heart(I,L), K is L+1 ; \\+heart(I,L), K = L).
                answer(K) :- n({n},K).""",
            "select_uniform": f"""n(0,_,0).
                n(I,L,K) :- I > 0, select_uniform(I,L,C,Rest), J is I-1, n(J,Rest,M), worth(C,W), K is M+W.
                answer(K) :- deck(L), n({n},L,K).""",
        },
    )


@model(8)
def birthdays(n: int) -> Model:
    """Two of some people were born in the same month."""
    born = f"person(P) :- between(1,{n},P). {one_of('born(P,{})', range(12))} :- person(P)."
    return Model(
        "",
        {"yes": 1 - prod(1 - k / 12 for k in range(n))},
        {
            "in turn": f"P::clash(K) :- between(1,{n - 1},K), P is K/12. answer(yes) :- clash(_).",
            "pairs": f"{born} answer(yes) :- person(P), person(Q), P < Q, born(P,M), born(Q,M).",
            "by month": f"{born} answer(yes) :- born(P,M), born(Q,M), P \\= Q.",
        },
    )


# Processes


@model(32)
def knockout(n: int) -> Model:
    """The first of 2^k players wins a cup, in which the lower number wins each match with 0.6."""
    rounds = n.bit_length() - 1
    beats = "0.6::upper(R,A,B). beats(R,A,B) :- A < B, upper(R,A,B). beats(R,A,B) :- A > B, \\+upper(R,B,A)."
    return Model(
        f"{beats} answer(0) :- wins({rounds},0,0).",
        {0: 0.6**rounds},
        {
            "by halves": """wins(0,G,G). wins(R,G,A) :- R > 0, S is R-1, L is 2*G, H is L+1,
                wins(S,L,X), wins(S,H,Y), (beats(R,X,Y), A = X ; beats(R,Y,X), A = Y).""",
            "by players": f"""wins(0,A,A) :- between(0,{n - 1},A).
                wins(R,G,A) :- R > 0, S is R-1, wins(S,H,A), G is H // 2, K is H xor 1,
                wins(S,K,B), beats(R,A,B).""",
        },
    )


@model(12)
def unbeaten(n: int) -> Model:
    """Some team of a league wins all its matches."""
    return Model(
        f"""team(T) :- between(1,{n},T). 0.5::home(A,B) :- team(A), team(B), A < B.
        beats(A,B) :- home(A,B). beats(A,B) :- team(A), team(B), B < A, \\+home(B,A).""",
        {"yes": n / 2 ** (n - 1)},
        {
            "negation": "answer(yes) :- team(A), \\+beats(_,A).",
            "forall": "answer(yes) :- team(A), forall((team(B), B \\= A), beats(A,B)).",
            "count": f"answer(yes) :- team(A), findall(B, beats(A,B), L), length(L,{n - 1}).",
        },
    )


@model(60)
def queue(n: int) -> Model:
    """The length of a queue with room for 10, where one may come and one may be served at each step."""
    moves = [(1, 0.4 * 0.5), (-1, 0.6 * 0.5), (0, 0.5)]
    return Model(
        """0.4::comes(T,1); 0.6::comes(T,0). 0.5::goes(T,1); 0.5::goes(T,0).
        step(T,L,K) :- comes(T,A), goes(T,B), K is max(0,min(10,L+A-B)).""",
        after([lambda k: [(max(0, min(10, k + move)), p) for move, p in moves]] * n),
        {
            "backwards": f"n(0,0). n(T,K) :- T > 0, S is T-1, n(S,L), step(T,L,K). answer(K) :- n({n},K).",
            "forwards": f"""n({n},K,K). n(T,L,K) :- T < {n}, U is T+1, step(U,L,M), n(U,M,K).
                answer(K) :- n(0,0,K).""",
            "foldl": f"answer(K) :- numlist(1,{n},Ts), foldl(step,Ts,0,K).",
            "history": f"""h(0,[0]). h(T,[K,L|H]) :- T > 0, S is T-1, h(S,[L|H]), step(T,L,K).
                answer(K) :- h({n},[K|_]).""",
        },
    )


@model(100)
def ruin(n: int) -> Model:
    """A gambler with 5 coins loses them all within some games."""
    return Model(
        coins(n, 0.5),
        {"yes": after([lambda k: [(k + 1, 0.5), (k - 1, 0.5)] if k else [(0, 1.0)]] * n, 5)[0]},
        {
            "states": """has(0,5). has(T,K) :- coin(T), S is T-1, has(S,L), L > 0,
                (heads(T), K is L+1 ; \\+heads(T), K is L-1). answer(yes) :- has(_,0).""",
            "search": f"""lose(_,0). lose(T,K) :- K > 0, T =< {n}, U is T+1,
                (heads(T) -> L is K+1 ; L is K-1), lose(U,L). answer(yes) :- lose(1,5).""",
        },
    )


@model(300)
def switch(n: int) -> Model:
    """A lamp is on if it was switched on at some time, and not off since."""
    return Model(
        f"time(T) :- between(1,{n},T). 0.1::up(T); 0.3::down(T) :- time(T).",
        {t: 0.25 * (1 - 0.6**t) for t in range(1, n + 1)},
        {
            "inertia": "answer(T) :- up(T). answer(T) :- time(T), S is T-1, answer(S), \\+down(T).",
            "event calculus": """clipped(S,T) :- down(U), S < U, U =< T.
                answer(T) :- time(T), up(S), S =< T, \\+clipped(S,T).""",
        },
    )


@model(200)
def relay(n: int) -> Model:
    return Model(
        " ".join(f"0.9::link({k},{k + 1}). 0.5::link({k},{k + 1})." for k in range(n)),
        {k: 0.95**k for k in range(1, n + 1)},
        {
            "left": "p(X,Y) :- link(X,Y). p(X,Z) :- p(X,Y), link(Y,Z). answer(Y) :- p(0,Y).",
            "double": "p(X,Y) :- link(X,Y). p(X,Z) :- p(X,Y), p(Y,Z). answer(Y) :- p(0,Y).",
            "visited": """p(X,Y,_) :- link(X,Y). p(X,Z,V) :- link(X,Y), \\+member(Y,V), p(Y,Z,[Y|V]).
                answer(Y) :- p(0,Y,[0]).""",
        },
    )


@model(10)
def kinship(n: int) -> Model:
    """Each hop of a chain has one of 20 relations, and a table composes them."""
    table = {(a, b): (a + b) % 20 for a in range(20) for b in range(20)}
    rng = Random(n)
    rows = [Counter(rng.choices(range(20), k=80)) + Counter(range(20)) for _ in range(n)]
    hops = [
        "; ".join(f"{row[r] / 100}::hop({k},{k + 1},r{r})" for r in range(20)) for k, row in enumerate(rows)
    ]
    ends = after([lambda a, row=row: [(table[a, b], row[b] / 100) for b in range(20)] for row in rows])
    all_hops = ", ".join(f"hop({k},{k + 1},{'R' if k else 'S'}{k})" for k in range(n))
    joins = ", ".join(f"then(S{k - 1},R{k},S{k})" for k in range(1, n))
    rules = " ".join(f"r{c}(X,Z) :- r{a}(X,Y), r{b}(Y,Z)." for (a, b), c in table.items())
    return Model(
        each("{}.", hops) + " ".join(f" then(r{a},r{b},r{c})." for (a, b), c in table.items()),
        {f"r{r}": p for r, p in ends.items()},
        {
            "left": f"""k(X,Y,R) :- hop(X,Y,R). k(X,Z,R) :- k(X,Y,A), hop(Y,Z,B), then(A,B,R).
                answer(R) :- k(0,{n},R).""",
            "right": f"""k(X,Y,R) :- hop(X,Y,R). k(X,Z,R) :- hop(X,Y,A), k(Y,Z,B), then(A,B,R).
                answer(R) :- k(0,{n},R).""",
            "double": f"""k(X,Y,R) :- hop(X,Y,R). k(X,Z,R) :- k(X,Y,A), k(Y,Z,B), then(A,B,R).
                answer(R) :- k(0,{n},R).""",
            "one body": f"answer(S{n - 1}) :- {all_hops}, {joins}.",
            "a rule each": rules
            + each(f" r{{0}}(X,Y) :- hop(X,Y,r{{0}}). answer(r{{0}}) :- r{{0}}(0,{n}).", range(20)),
            "list": f"""hops({n},[]). hops(X,[R|L]) :- hop(X,Y,R), hops(Y,L).
                fold([],R,R). fold([B|L],A,R) :- then(A,B,C), fold(L,C,R).
                answer(R) :- hops(0,[A|L]), fold(L,A,R).""",
        },
    )
