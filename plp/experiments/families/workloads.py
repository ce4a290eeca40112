"""Classic benchmarks of probabilistic logic programming, each hard in a way of its own."""

from collections.abc import Callable
from functools import partial
from itertools import product
from random import Random

from plp.experiments.families.family import Family, Lines, percent

Network = Callable[[int, Random], list[tuple[int, int]]]


def _friendships(people: int, rng: Random) -> list[tuple[int, int]]:
    """Barabási and Albert's model: each newcomer befriends two others, by picking ends of friendships."""
    pairs = [(0, 1)]
    for newcomer in range(2, people):
        first = second = rng.choice(rng.choice(pairs))
        while second == first:
            second = rng.choice(rng.choice(pairs))
        pairs += [(first, newcomer), (second, newcomer)]
    return pairs


def _acquaintances(people: int, rng: Random) -> list[tuple[int, int]]:
    """Each newcomer befriends three others at random. With no hubs, the width grows with the people."""
    return [(other, new) for new in range(1, people) for other in rng.sample(range(new), min(new, 3))]


def smokers(people: int, rng: Random, network: Network = _friendships) -> Lines:
    """Influence runs both ways along every friendship, so all the people share one positive cycle."""
    yield from (f"member({person})." for person in range(people))
    yield from (f"knows({a},{b}). knows({b},{a})." for a, b in network(people, rng))
    yield "0.25::starts(P) :- member(P)."
    yield "0.15::persuades(P,Q) :- knows(P,Q)."
    yield "smokes(P) :- starts(P)."
    yield "smokes(Q) :- persuades(P,Q), smokes(P)."
    yield "0.35::coughs(P) :- smokes(P)."
    yield "evidence(smokes(0),true)."
    yield "evidence(coughs(2),false)."
    yield "query(coughs(P)) :- member(P)."


def lattice(name: str, side: int, diagonals: bool, rng: Random) -> Lines:
    """The cells are numbered row by row, from 0."""
    for y, x in product(range(side), repeat=2):
        ahead = [(y, x + 1), (y + 1, x)] + [(y + 1, x + 1)] * diagonals
        for v, u in ahead:
            if max(v, u) < side:
                yield f"{percent(45, 95, rng)}::{name}({y * side + x},{v * side + u})."


def grid(side: int, rng: Random) -> Lines:
    """One-way roads to the east, south and south-east: a recursion with no ground cycle."""
    yield from lattice("road", side, True, rng)
    yield "route(From,To) :- road(From,To)."
    yield "route(From,To) :- road(From,Via), route(Via,To)."
    yield f"query(route(0,{side * side - 1}))."


def reliability(side: int, rng: Random) -> Lines:
    """Whether two opposite corners are connected, by cables that carry both ways."""
    yield from lattice("cable", side, False, rng)
    yield "joined(A,B) :- cable(A,B) ; cable(B,A)."
    yield "online(0)."
    yield "online(B) :- online(A), joined(A,B)."
    yield f"query(online({side * side - 1}))."


def hmm(days: int, rng: Random) -> Lines:
    """Smoothing: the weather of every day, given an umbrella or none on each."""
    umbrella = {"sun": "0.05", "cloud": "0.4", "rain": "0.85"}
    moves = {"sun": ("0.6", "0.3", "0.1"), "cloud": ("0.25", "0.5", "0.25"), "rain": ("0.15", "0.3", "0.55")}

    def weather(day: str, chances: tuple[str, ...]) -> str:
        return "; ".join(f"{p}::weather({day},{kind})" for p, kind in zip(chances, moves, strict=True))

    yield f"{weather('0', ('0.4', '0.35', '0.25'))}."
    for kind, chances in moves.items():
        yield f"{weather('Day', chances)} :- follows(Eve,Day), weather(Eve,{kind})."
        yield f"{umbrella[kind]}::umbrella(Day) :- weather(Day,{kind})."
    for day in range(1, days + 1):
        yield f"follows({day - 1},{day}). evidence(umbrella({day}),{str(rng.random() < 0.5).lower()})."
    yield "query(weather(Day,rain)) :- follows(_,Day)."


def diagnosis(faults: int, rng: Random, is_local: bool = True) -> Lines:
    """Leaky noisy-ors. A symptom has three causes: among six neighbours in a ring of faults, or anywhere."""
    choices = range(6 if is_local else faults)
    yield from (f"{percent(2, 20, rng)}::fault({fault})." for fault in range(faults))
    for symptom, start in enumerate(2 * list(range(faults))):
        for cause in sorted({(start + step) % faults for step in rng.sample(choices, 3)}):
            yield f"{percent(25, 90, rng)}::symptom({symptom}) :- fault({cause})."
        yield f"0.03::symptom({symptom})."
        yield f"evidence(symptom({symptom}),{str(rng.random() < 0.4).lower()})."
    yield "query(fault(_))."


def alarm(neighbours: int, rng: Random) -> Lines:
    """Pearl's burglar alarm in a crowded street: little to infer, and much to read, ground and answer."""
    yield "0.1::burglary. 0.05::earthquake."
    yield "0.97::alarm :- burglary, earthquake."
    yield "0.9::alarm :- burglary, \\+earthquake."
    yield "0.3::alarm :- \\+burglary, earthquake."
    yield from (f"resident({n}). {percent(1, 99, rng)}::at_home({n})." for n in range(neighbours))
    yield "phones(N) :- alarm, resident(N), at_home(N)."
    yield "phone_rings :- phones(_)."
    yield "evidence(phone_rings,true)."
    yield "query(burglary)."
    yield "query(phones(_))."


_Workload = partial(Family, portable=True)

# fmt: off
FAMILIES = (
    _Workload("smokers", smokers, "Influence in a social network",
              "people", (6, 10, 13, 16, 20, 30, 50, 70, 100), 3, 10**6),
    _Workload("smokers-wide", partial(smokers, network=_acquaintances), "Influence in a network without hubs",
              "people", (4, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50), 3, 10**6),
    _Workload("grid", grid, "Routes across a directed grid",
              "cells a side", (4, 5, 6, 8, 12, 14, 16, 19, 20, 21, 22), 2, 1000),
    _Workload("reliability", reliability, "Reliability of an undirected grid",
              "cells a side", (3, 4, 5, 6, 8, 9, 10, 12), 2, 1000),
    _Workload("hmm", hmm, "A hidden Markov model, every marginal",
              "steps", (10, 25, 50, 500, 5000, 20_000, 40_000, 100_000), 1, 10**7),
    _Workload("diagnosis", diagnosis, "Noisy-or diagnosis, every marginal",
              "faults", (6, 14, 30, 1000, 5000, 20_000, 35_000, 50_000), 1, 10**6),
    _Workload("diagnosis-wide", partial(diagnosis, is_local=False), "Noisy-or diagnosis with random causes",
              "faults", (4, 6, 8, 10, 14, 20, 30, 40, 50, 60, 80, 100), 3, 10**6),
    _Workload("alarm", alarm, "An alarm with many neighbours, every marginal",
              "neighbours", (10, 1000, 5000, 20_000, 100_000), 1, 10**7),
)
# fmt: on
