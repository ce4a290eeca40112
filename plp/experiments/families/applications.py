"""Programs of the kinds that modellers write. Each is wide, and yet has a quick textbook algorithm."""

from collections.abc import Sequence
from functools import partial
from random import Random

from plp.experiments.families.family import Family, Lines, percent, round_sizes


def _one_of(heads: Sequence[str], rng: Random, scale: int = 10_000, used: float = 1) -> str:
    """A disjunction with random probabilities, which add up to about the share that is `used`."""
    weights = [rng.randint(1, 20) for _ in heads]
    unit = int(used * scale) // sum(weights)
    shares = [weight * unit for weight in weights]
    shares[-1] += int(used * scale) - sum(shares)
    return "; ".join(
        f"{share / scale:.7f}".rstrip("0") + f"::{head}" for share, head in zip(shares, heads, strict=True)
    )


def triples(papers: int, rng: Random) -> Lines:
    """Which topics each paper draws on. Every answer has a few proofs, and the answers share their facts."""
    for paper in range(papers):
        for name, prefix in ("cites", "p"), ("about", "t"):
            for other in rng.sample(range(papers), 5):
                yield f"{percent(10, 90, rng)}::{name}(p{paper},{prefix}{other})."
    yield "draws_on(Paper,Topic) :- cites(Paper,Other), about(Other,Topic)."
    yield "query(draws_on(_,_))."


def orders(clients: int, rng: Random) -> Lines:
    """A hierarchical query on three uncertain tables: 4 parcels a client, and 4 items a parcel."""
    for client in range(clients):
        yield f"{percent(30, 95, rng)}::insured({client})."
        for parcel in range(4 * client, 4 * (client + 1)):
            yield f"{percent(30, 95, rng)}::sent({client},{parcel})."
            yield from (f"{percent(1, 25, rng)}::broken({parcel},{item})." for item in range(4))
    yield "claims(Client) :- insured(Client), sent(Client,Parcel), broken(Parcel,_)."
    yield "query(claims(_))."


def spelling(letters: int, rng: Random) -> Lines:
    """Whether a strand of DNA is a copy of another, summed over all their alignments."""
    for place in range(letters):
        base = rng.choice("acgt")
        yield f"source({place},{base}). copy({place},{base if rng.random() < 0.85 else rng.choice('acgt')})."
    yield "0.92::step(I,J,pair); 0.05::step(I,J,skip); 0.03::step(I,J,insert)."
    yield "0.97::accepted(I,J) :- source(I,Base), copy(J,Base)."
    yield "0.2::accepted(I,J) :- source(I,Base), copy(J,Other), Base \\= Other."
    yield f"aligned({letters},{letters})."
    yield "aligned(I,J) :- accepted(I,J), step(I,J,pair), I1 is I+1, J1 is J+1, aligned(I1,J1)."
    yield "aligned(I,J) :- source(I,_), step(I,J,skip), I1 is I+1, aligned(I1,J)."
    yield "aligned(I,J) :- copy(J,_), step(I,J,insert), J1 is J+1, aligned(I,J1)."
    yield "query(aligned(0,0))."


def events(hours: int, rng: Random) -> Lines:
    """The event calculus: whether each of 20 machines is running in each hour, from a noisy log."""
    for hour in range(hours):
        for machine in range(20):
            for event in "start", "halt":
                if rng.random() < 0.3 or hour == machine == 0:
                    yield f"{percent(10, 90, rng)}::logged({event},m{machine},{hour})."
    yield "running(M,Hour) :- Hour > 0, Last is Hour-1, logged(start,M,Last)."
    yield "running(M,Hour) :- Hour > 0, Last is Hour-1, running(M,Last), \\+logged(halt,M,Last)."
    yield f"query(running(_,Hour)) :- between(1,{hours},Hour)."


def addition(digits: int, rng: Random) -> Lines:
    """The sum of two handwritten numbers, with a rule for each pair of their values."""
    images = [[f"{row}{column}" for column in range(digits)] for row in ("top", "bottom")]
    for image in images[0] + images[1]:
        yield f"{_one_of([f'shows({image},{digit})' for digit in range(10)], rng)}."
    yield "reads([],Value,Value)."
    yield "reads([Image|Rest],Left,Value) :- shows(Image,D), More is Left*10+D, reads(Rest,More,Value)."
    top, bottom = (",".join(row) for row in images)
    yield f"adds_up_to(Sum) :- reads([{top}],0,X), reads([{bottom}],0,Y), Sum is X+Y."
    yield "query(adds_up_to(_))."


def dice(throws: int, rng: Random) -> Lines:
    """The score after so many throws of loaded dice."""
    for throw in range(1, throws + 1):
        yield f"{_one_of([f'lands({throw},{pips})' for pips in range(1, 7)], rng)}."
    yield "score(0,0)."
    yield "score(N,Score) :- N > 0, Last is N-1, score(Last,Before), lands(N,Pips), Score is Before+Pips."
    yield f"query(score({throws},_))."


def robot(moves: int, rng: Random) -> Lines:
    """Filtering: where a robot is on a circular track of 100 tiles, from the shade of those that it saw."""
    dark, tile = set(rng.sample(range(100), 35)), 0
    yield from (f"dark({place})." for place in sorted(dark))
    for move in range(1, moves + 1):
        tile = (tile + rng.choices((0, 1, 2), (15, 75, 10))[0]) % 100
        seen = rng.random() < (0.85 if tile in dark else 0.1)
        yield f"tick({move}). evidence(sees_dark({move}),{str(seen).lower()})."
    yield "0.15::rolls(T,0); 0.75::rolls(T,1); 0.1::rolls(T,2) :- tick(T)."
    yield "on(0,0)."
    yield "on(T,Tile) :- tick(T), Last is T-1, on(Last,From), rolls(T,Far), Tile is (From+Far) mod 100."
    yield "0.85::sees_dark(T) :- on(T,Tile), dark(Tile)."
    yield "0.1::sees_dark(T) :- on(T,Tile), \\+dark(Tile)."
    yield f"query(on({moves},_))."


def causes(ranks: int, rng: Random) -> Lines:
    """A request is passed to at most one of all the higher ranks, so the disjunctions grow."""
    yield "holds_request(0)."
    for rank in range(ranks):
        higher = [f"holds_request({other})" for other in range(rank + 1, ranks + 1)]
        yield f"{_one_of(higher, rng, 10**7, 0.9)} :- holds_request({rank})."
    yield f"query(holds_request({ranks}))."


def pointers(functions: int, rng: Random) -> Lines:
    """A doubly recursive closure of certain calls within 5 libraries, and 10 doubtful calls between them."""
    for caller in range(functions):
        library = range(caller % 5, functions, 5)
        for callee in sorted({rng.choice(library), library[(caller // 5 + 1) % len(library)]}):
            yield f"calls(f{caller},f{callee})."
    for caller in range(5):
        for distance in rng.sample(range(1, 5), 2):
            yield f"{percent(10, 90, rng)}::calls(f{caller},f{(caller + distance) % 5})."
    yield "reaches(F,G) :- calls(F,G)."
    yield "reaches(F,H) :- reaches(F,G), reaches(G,H)."
    yield "query(reaches(f0,_))."


def pipes(count: int, rng: Random) -> Lines:
    """A series-parallel network: each new pipe cuts an old one in two, or runs beside it."""
    ends, junctions = [(0, 1)], 2
    while len(ends) < count:
        start, end = ends[old := rng.randrange(len(ends))]
        if rng.random() < 0.5:
            ends[old], start, junctions = (start, junctions), junctions, junctions + 1
        ends.append((start, end))
    for pipe, (start, end) in enumerate(ends):
        yield f"{percent(30, 90, rng)}::intact({pipe},j{start},j{end})."
    yield "joins(A,B) :- intact(_,A,B) ; intact(_,B,A)."
    yield "feeds(A,B) :- joins(A,B)."
    yield "feeds(A,C) :- joins(A,B), feeds(B,C)."
    yield "query(feeds(j0,j1))."


_Application = partial(Family, portable=True)

# fmt: off
FAMILIES = (
    _Application("triples", triples, "Two hops in a knowledge graph, every answer",
                 "papers", round_sizes(10, 100_000), 5, 10**6),
    _Application("orders", orders, "A hierarchical query on a database, every answer",
                 "clients", round_sizes(10, 200_000), 1, 10**6),
    _Application("spelling", spelling, "All alignments of two strings",
                 "letters", round_sizes(2, 1000), 1, 10**5),
    _Application("events", events, "The event calculus, every fluent at every time",
                 "hours", round_sizes(5, 100_000), 1, 10**6),
    _Application("addition", addition, "The sum of two numbers with uncertain digits",
                 "digits", (1, 2, 3, 4), 1, 100),
    _Application("dice", dice, "A running sum of dice",
                 "throws", round_sizes(2, 1000), 1, 10**5),
    _Application("robot", robot, "Filtering on a track of 100 tiles",
                 "moves", round_sizes(2, 20_000), 1, 10**6),
    _Application("causes", causes, "A chain of growing disjunctions",
                 "ranks", round_sizes(5, 2000), 1, 5000),
    _Application("pointers", pointers, "A doubly recursive closure with a few doubtful edges",
                 "functions", round_sizes(5, 1_000_000), 5, 10**7),
    _Application("pipes", pipes, "Reliability of a series-parallel network",
                 "pipes", round_sizes(10, 200_000), 1, 10**6),
)
# fmt: on
