"""A family for each theorem of Cozman and Mauá, inside the class that the theorem is about.

For one seed, a larger input extends a smaller one, so that a curve shows growth and not the luck of the draw.
"""

from collections.abc import Iterable
from functools import partial
from itertools import count, islice
from random import Random

from plp.experiments.families.family import Family, Lines

MOST_CONSTANTS = 10**18


def _query(literals: Iterable[str]) -> str:
    return f"query(({', '.join(literals)}))."


def _triples(variables: int, chance: str, rng: Random) -> Lines:
    """Each fact meets two random earlier ones in a rule, which makes the treewidth linear in their number."""
    yield from (f"{chance}::x{i}." for i in range(variables))
    for i in range(2, variables):
        a, b = rng.sample(range(i), 2)
        yield f"t{i} :- x{a}, x{b}, x{i}."


def propositional(variables: int, rng: Random) -> Lines:
    """Counts the models of a monotone 3-CNF, with the negation in the program and none in the query."""
    yield from _triples(variables, "0.3", rng)
    yield from (f"holds{i} :- \\+t{i}." for i in range(2, variables))
    yield _query(f"holds{i}" for i in range(2, variables))


def definite(variables: int, rng: Random) -> Lines:
    """The same count, with the negation in the query and none in the program."""
    yield from _triples(variables, "0.3", rng)
    yield _query(f"\\+t{i}" for i in range(2, variables))


def definite_positive(variables: int, rng: Random) -> Lines:
    """The same rules, with negation nowhere. The facts are likelier, so that the answer stays far from 0."""
    yield from _triples(variables, "0.99999", rng)
    yield _query(f"t{i}" for i in range(2, variables))


def bounded_arity(vertices: int, rng: Random) -> Lines:
    """One rule asks whether a graph has a 3-colouring: seven atoms, and a ground rule for each colouring."""
    colours = ("red", "green", "blue")
    yield from (f"0.8::allowed({a},{b})." for a in colours for b in colours if a != b)
    edges = []
    for b in range(1, vertices):
        # The edges respect the colouring by remainders, so there is always one.
        others = [a for a in range(b) if (b - a) % 3]
        edges += [f"allowed(V{a},V{b})" for a in rng.sample(others, 2 - b % 2)]
    yield f"colourable :- {', '.join(edges)}."
    yield "query(colourable)."


def unbounded_arity(arity: int, _: Random) -> Lines:
    """Two constants and one wide predicate give a network of 2^arity nodes."""
    variables = [f"B{i}" for i in range(arity)]
    cell = f"faulty({','.join(variables)})"
    yield "bit(0). bit(1)."
    yield f"0.00001::{cell} :- {', '.join(f'bit({variable})' for variable in variables)}."
    yield f"broken :- faulty({','.join('_' * arity)})."
    yield "query(broken)."


def stratified(atoms: int, rng: Random) -> Lines:
    """Propositional loops under a negation: each atom has wires to and from two random earlier ones."""
    yield "0.9::on0."
    for new in range(1, atoms):
        for old in rng.sample(range(new), min(new, 2)):
            for a, b in (old, new), (new, old):
                yield f"0.5::wire{a}_{b}. on{b} :- on{a}, wire{a}_{b}."
    yield f"dark :- \\+on{atoms - 1}."
    yield "query(dark)."


def acyclic_query(literals: int, rng: Random) -> Lines:
    """The program is fixed, and the query alone spells out a monotone 2-CNF."""
    yield "0.2::chosen(X)."
    yield "clash(X,Y) :- chosen(X), chosen(Y)."
    pairs = ((old, new) for new in count(2) for old in rng.sample(range(new), 2))
    yield _query(f"\\+clash(c{a},c{b})" for a, b in islice(pairs, literals))


def _smokers() -> Lines:
    yield "0.3::stress(X)."
    yield "0.2::influences(X,Y)."
    yield "smokes(X) :- stress(X)."
    yield "smokes(X) :- influences(Y,X), smokes(Y)."


def stratified_query(literals: int, _: Random) -> Lines:
    yield from _smokers()
    yield _query(f"smokes(c{i})" if i % 2 == 0 else f"\\+smokes(c{i})" for i in range(literals))


def stratified_domain(_: int, __: Random) -> Lines:
    yield from _smokers()
    yield "query(smokes(c0))."


def acyclic_domain(_: int, __: Random) -> Lines:
    """Facts of the tractable fragment, and one rule that leaves it by a join."""
    yield "0.3::active(X)."
    yield "0.1::link(X,Y)."
    yield "contact :- active(X), link(X,Y), active(Y)."
    yield "query(contact)."


def tractable(layers: int, rng: Random) -> Lines:
    """Each layer has a relation of its own, and builds on two earlier layers."""
    yield "0.9::fit0(X)."
    for i in range(1, layers + 1):
        yield f"0.99999::able{i}(X). 0.999::r{i}(X,Y). out{i}(X) :- r{i}(X,_). in{i}(X) :- r{i}(_,X)."
        yield f"fit{i}(X) :- able{i}(X), out{i}(X), in{i}(X), fit{i - 1}(X), fit{rng.randrange(i)}(X)."
    yield _query(f"fit{layers}(c{i})" for i in range(2))


def _relays(asked: int, chance: str) -> Lines:
    yield "0.999::powered(X)."
    yield f"{chance}::hears(X,Y)."
    yield "listens(X) :- hears(X,_)."
    yield "heard(X) :- hears(_,X)."
    yield "relay(X) :- powered(X), listens(X), heard(X)."
    yield _query(f"relay(c{i})" for i in range(asked))


def tractable_query(literals: int, _: Random) -> Lines:
    return _relays(literals, "0.1")


def tractable_domain(_: int, __: Random) -> Lines:
    return _relays(3, "0.001")


_OnQuery = partial(Family, unit="literals in the query", smallest=1, axis="query", herbrand=True)
_OnDomain = partial(Family, unit="constants", smallest=3, largest=MOST_CONSTANTS, axis="domain")

# fmt: off
FAMILIES = (
    Family("propositional", propositional, "Acyclic, propositional, positive query: #P",
           "probabilistic facts", (10, 20, 40, 60, 80, 100, 105, 110, 115, 120, 130, 140), 3, 10**6),
    Family("definite", definite, "Definite, propositional, negative query: #P",
           "probabilistic facts", (10, 20, 40, 60, 80, 100, 105, 110, 115, 120, 130, 140), 3, 10**6),
    Family("definite-positive", definite_positive, "Definite, propositional, positive query: polynomial",
           "probabilistic facts", (10, 1000, 3000, 10_000, 20_000, 40_000), 3, 10**6),
    Family("bounded-arity", bounded_arity, "Acyclic, arity 2: #NP",
           "variables in the rule", (8, 12, 16, 18, 20, 21, 22, 23, 24, 26), 2, 1000, portable=True),
    Family("unbounded-arity", unbounded_arity, "Acyclic, any arity: #EXP",
           "arguments", (4, 8, 10, 12, 13, 14, 15, 16, 17, 18), 1, 1000, portable=True),
    Family("stratified", stratified, "Stratified, propositional: #P",
           "atoms on the loops", (5, 10, 20, 30, 36, 40, 42, 44, 45, 46, 50, 60), 2, 10**6, portable=True),
    Family("tractable", tractable, "The tractable fragment: polynomial",
           "layers of rules", (10, 100, 1000, 2000, 4000, 8000, 16_000), 1, 10**6, herbrand=True),
    _OnQuery("acyclic-query", acyclic_query, "Acyclic, fixed program: #P",
             sizes=(20, 40, 100, 160, 200, 240, 260, 280, 300, 330, 360), largest=10**6),
    _OnQuery("stratified-query", stratified_query, "Stratified, fixed program: #P",
             sizes=(2, 4, 5, 6, 7, 8, 9, 10, 11, 12), largest=10**6),
    _OnQuery("tractable-query", tractable_query, "The tractable fragment: polynomial",
             sizes=(2, 4, 6, 7, 8, 9, 10, 1000, 5000, 10_000, 20_000, 40_000), largest=10**6),
    _OnDomain("acyclic-domain", acyclic_domain, "Acyclic, with a join",
              sizes=(4, 8, 12, 16, 18, 20, 22, 23, 24, 25, 26, 28)),
    _OnDomain("stratified-domain", stratified_domain, "Stratified, with loops",
              sizes=(3, 4, 5, 6, 7, 8, 9, 10, 11, 12)),
    _OnDomain("tractable-domain", tractable_domain, "The tractable fragment: polynomial",
              sizes=(3, 100, 300, 1000, 3000, 10**4, 10**6, 10**9)),
)
# fmt: on
