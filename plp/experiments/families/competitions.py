"""Inputs of the kinds that solvers are compared on: wide graphs, which denote a far simpler function."""

from functools import partial
from itertools import combinations, count, product
from random import Random

from plp.experiments.families.family import Family, Lines, percent
from plp.experiments.families.workloads import lattice

DETERMINISTIC = 0.9  # the share of a grid's tables that hold only 0 and 1
SYSTEMS_A_SUPPORT = 2  # in a fault tree


def _literal(atom: str, value: bool) -> str:
    return atom if value else f"\\+{atom}"


def logic_grid(side: int, rng: Random, asks_all: bool = False) -> Lines:
    """Sang, Beame and Kautz's grids: each cell depends on those above and to the left, mostly without chance.

    Twice as many cells as the side are observed, as they were in one sampled world, so that is possible.
    """
    world: dict[str, bool] = {}
    for y, x in product(range(side), repeat=2):
        cell, parents = f"c{y}_{x}", [f"c{y - 1}_{x}"] * (y > 0) + [f"c{y}_{x - 1}"] * (x > 0)
        rows = list(product((True, False), repeat=len(parents)))
        if parents and x + y < 2 * side - 2 and rng.random() < DETERMINISTIC:
            table = dict.fromkeys(rng.sample(rows, rng.randrange(1, len(rows))), "1")
        else:
            table = {row: percent(5, 95, rng) for row in rows}
        for row, chance in table.items():
            head = cell if chance == "1" else f"{chance}::{cell}"
            yield f"{head} :- {', '.join(map(_literal, parents, row))}." if parents else f"{head}."
        world[cell] = rng.random() < float(table.get(tuple(world[parent] for parent in parents), 0))
    *others, corner = world
    observed = set(rng.sample(others, min(2 * side, len(others) // 3)))
    yield from (f"evidence({cell},{str(world[cell]).lower()})." for cell in others if cell in observed)
    yield from (f"query({cell})." for cell in others if asks_all and cell not in observed)
    yield f"query({corner})."


def fault_tree(systems: int, rng: Random) -> Lines:
    """A plant's safety analysis. An accident takes the failure of a few systems, each of redundant trains.

    A train fails with any of its own parts, or with a support such as a power bus, which many trains share.
    """
    parts = count()

    def gate(name: str, others: list[str]) -> Lines:
        own = [f"part{next(parts)}" for _ in range(rng.randint(2, 5))]
        yield from (f"0.00{rng.randint(1, 9)}::{part}." for part in own)
        yield f"{name} :- {' ; '.join([*own, *others])}."

    supports = [f"support{number}" for number in range(systems // SYSTEMS_A_SUPPORT + 2)]
    for number, support in enumerate(supports):
        yield from gate(support, rng.sample(supports[:number], min(number, rng.randint(1, 2))))
    for system in range(systems):
        trains = [f"train{system}_{number}" for number in range(rng.randint(2, 3))]
        for train in trains:
            yield from gate(train, rng.sample(supports, 2))
        yield f"system{system} :- {' ; '.join(f'{a}, {b}' for a, b in combinations(trains, 2))}."
        if nearby := rng.sample(range(max(0, system - 6), system), min(system, 2)):
            yield f"accident :- {', '.join(f'system{number}' for number in (system, *nearby))}."
    yield "query(accident)."


def open_roads(side: int, rng: Random) -> Lines:
    """Given that a directed grid can be crossed, the likeliest joint state of half its roads."""
    yield from (roads := list(lattice("road", side, True, rng)))
    yield "reached(0)."
    yield "reached(To) :- reached(From), road(From,To)."
    yield f"evidence(reached({side * side - 1}),true)."
    yield from (
        f"query({road.partition('::')[2].rstrip('.')})." for road in rng.sample(roads, len(roads) // 2)
    )


_Instance = partial(Family, portable=True)

# fmt: off
FAMILIES = (
    _Instance("logic-grid", logic_grid, "A grid-shaped Bayesian network, nine tenths deterministic",
              "cells a side", (4, 8, 12, 16, 20, 24, 30, 38, 50, 70, 100), 2, 300),
    _Instance("logic-grid-mpe", partial(logic_grid, asks_all=True),
              "The most probable world of a grid-shaped network",
              "cells a side", (4, 8, 12, 16, 20, 24, 30, 38, 50, 70), 2, 100, task="mpe"),
    _Instance("fault-tree", fault_tree, "A fault tree whose systems share their supports",
              "systems", (4, 8, 12, 16, 20, 25, 30, 40, 50, 70, 100, 140, 200), 2, 10**5),
    _Instance("roads-map", open_roads, "The likeliest state of half the roads of a grid (MAP)",
              "cells a side", (2, 3, 4, 5, 6, 7, 8, 9, 10, 12), 2, 100, task="map"),
)
# fmt: on
