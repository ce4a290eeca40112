"""The factors of a positive cycle. `levels.py` says why they are right."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from backends.jtree.network import ALWAYS, NEVER, Cycle, Factor, Network, Row, Tables
from backends.jtree.templates import Closure, Truth

# A row, and the atoms of its body that are on the cycle.
Step = tuple[Row, tuple[int, ...]]


def add_cycle(
    tables: Tables,
    atoms: Sequence[int],
    steps: Sequence[Step],
    wanted: Collection[int],
    shorten: Callable[[Row], Row],
) -> None:
    network = tables.network
    steps = [(row, body) for row, body in steps if row[1][0] not in body]
    cycle = Cycle(len(network.sizes), ordered=not _is_symmetric(steps))
    levels = {atom: network.new_variable(1) for atom in atoms}
    network.cycles |= dict.fromkeys(levels.values(), cycle)
    for row, body in steps:
        is_mirrored = bool(body) and not cycle.ordered
        if not is_mirrored or row[1] < body:
            masks, (head,), distribution = shorten(row)
            closure = Closure(tuple([network.sizes[v] for v in masks]), tuple(masks.values()), is_mirrored)
            scope = *masks, *[levels[atom] for atom in (head, *body)]
            network.factors.append(Factor(scope, closure, [distribution]))
    for atom in atoms:
        if atom in wanted:
            _add_truth(network, atom, levels[atom], tables.observed.get(atom))


def _is_symmetric(steps: Sequence[Step]) -> bool:
    """Whether each atom derives another exactly as that one derives it."""
    edges = Counter(
        (heads, body, (frozenset(masks.items()), distribution.probabilities))
        for (masks, heads, distribution), body in steps
        if body
    )
    return all(edges[body, heads, label] == count for (heads, body, label), count in edges.items())


def _add_truth(network: Network, atom: int, level: int, observed: bool | None) -> None:
    if observed is None:
        variable = network.new_variable(2)
        network.homes[variable], network.atoms[atom] = len(network.factors), (variable, 0b01)
        network.factors.append(Factor((variable, level), Truth((True, False)), ()))
    else:
        network.atoms[atom] = ALWAYS if observed else NEVER
        network.factors.append(Factor((level,), Truth((observed,)), ()))
