"""Random Bayesian networks in BIF, shaped like the kinds in the bnlearn repository."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

from plp.experiments.families.family import Family, Lines

SCALE = 10_000  # probabilities have four decimals, so that every row sums to exactly 1

Row = Sequence[int]  # in units of 1 / SCALE


class Node(NamedTuple):
    states: int
    parents: Sequence[int]
    row: Callable[[tuple[int, ...]], Row]  # from the parents' states


def _bif(nodes: Sequence[Node]) -> Lines:
    yield "network random {\n}"
    for number, node in enumerate(nodes):
        states = ", ".join(f"s{state}" for state in range(node.states))
        yield f"variable v{number} {{\n  type discrete [ {node.states} ] {{ {states} }};\n}}"
    for number, node in enumerate(nodes):
        parents = ", ".join(f"v{parent}" for parent in node.parents)
        yield f"probability ( v{number}{' | ' if parents else ''}{parents} ) {{"
        for given in product(*(range(nodes[parent].states) for parent in node.parents)):
            label = f"({', '.join(f's{state}' for state in given)})" if given else "table"
            yield f"  {label} {', '.join(f'{share / SCALE:g}' for share in node.row(given))};"
        yield "}"


def _random_row(states: int, rng: Random) -> Row:
    cuts = [0, *sorted(rng.sample(range(1, SCALE), states - 1)), SCALE]
    return [high - low for low, high in pairwise(cuts)]


def _recent(number: int, count: int, window: int, rng: Random) -> list[int]:
    """Parents among the nodes just before, so that the treewidth is at most `window`."""
    candidates = range(max(0, number - window), number)
    return sorted(rng.sample(candidates, min(count, len(candidates))))


def expert(size: int, rng: Random) -> Lines:
    """Like alarm, insurance and hepar2: two to four states, few parents, and no structure in the tables."""

    def node(number: int) -> Node:
        states = rng.choice((2, 2, 3, 3, 4))
        parents = _recent(number, rng.choice((0, 1, 1, 2, 2, 3, 4)), 12, rng)
        return Node(states, parents, lambda _: _random_row(states, rng))

    return _bif([node(number) for number in range(size)])


def gates(size: int, rng: Random) -> Lines:
    """Like win95pts and andes: two states, up to six parents, and tables that are noisy ands and ors."""

    def node(number: int) -> Node:
        parents = _recent(number, rng.choice((0, 0, 1, 1, 2, 2, 3, 4, 6)), 18, rng)
        if not parents:
            return Node(2, parents, lambda _: _random_row(2, rng))
        gate, slip, guess = rng.choice((all, any)), rng.choice((0, 100, 1000)), rng.choice((0, 1, 2000))
        return Node(2, parents, lambda given: (slip, SCALE - slip) if gate(given) else (SCALE - guess, guess))

    return _bif([node(number) for number in range(size)])


def _mendel(parents: tuple[int, ...]) -> Row:
    """A genotype counts copies of one allele. A founder's is as if both its parents had one copy."""
    mother, father = parents or (1, 1)
    none, both = (2 - mother) * (2 - father), mother * father
    return [quarters * SCALE // 4 for quarters in (none, 4 - none - both, both)]


def pedigree(size: int, rng: Random) -> Lines:
    """Like pigs: a third of the animals are founders, and the others have two parents."""
    parents = [() if n < 2 or rng.random() < 1 / 3 else _recent(n, 2, 14, rng) for n in range(size)]
    return _bif([Node(3, pair, _mendel) for pair in parents])


def many_states(states: int, rng: Random) -> Lines:
    """Like mildew and barley: few nodes, one with three parents, and rows whose mass is on a few states."""

    def row(given: tuple[int, ...]) -> Row:
        if not given:
            return _random_row(states, rng)
        spread = min(states, 4)
        first = min(sum(given) // len(given), states - spread)
        return [0] * first + list(_random_row(spread, rng)) + [0] * (states - spread - first)

    shape = (), (), (0,), (0, 1), (1,), (2, 3, 4), (5,), (3, 5), (6, 7), (8,)
    return _bif([Node(states, parents, row) for parents in shape])


_Network = partial(Family, suffix=".bif")

# fmt: off
FAMILIES = (
    _Network("bn-expert", expert, "Bayesian networks with small, dense tables",
             "variables", (8, 40, 70, 200, 500), 1, 10**5),
    _Network("bn-gates", gates, "Bayesian networks of noisy gates",
             "variables", (8, 75, 220, 500), 1, 10**5),
    _Network("bn-pedigree", pedigree, "Bayesian networks of pedigrees",
             "animals", (8, 100, 440, 1000), 1, 10**5),
    _Network("bn-states", many_states, "Bayesian networks with many states",
             "states a variable", (3, 10, 20, 30), 2, 60),
)
# fmt: on
