"""The independent parts of a ground program: they share no atom and no choice."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from compile.graphs.components import Partition
from compile.program.ground import GroundProgram, Rule

T = TypeVar("T")


def independent_parts(program: GroundProgram, bundle: int) -> list[GroundProgram]:
    """Each part with its own questions. Small parts are bundled, up to so many rules."""
    partition, by_choice = Partition(), dict[int, int]()
    for heads, body, choice, _ in program.rules:
        shared = () if choice is None else (by_choice.setdefault(choice, max(heads)),)
        partition.join(filter(None, (*heads, *map(abs, body), *shared)))
    connected = _grouped(program.rules, lambda rule: partition.find(max(rule.heads)))
    bundles: list[list[Rule]] = [[]]
    home = {}
    for root, rules in sorted(connected.items(), key=lambda item: len(item[1])):
        if bundles[-1] and len(bundles[-1]) + len(rules) > bundle:
            bundles.append([])
        bundles[-1] += rules
        home[root] = len(bundles) - 1

    def place(atom: int) -> int:
        return home.get(partition.find(atom), 0)

    queries = _grouped(program.queries, lambda query: place(query.atom))
    evidence = _grouped(program.evidence, lambda observation: place(observation.atom))
    constraints = _grouped(program.constraints, place)
    return [
        replace(program, rules=rules, queries=queries[n], evidence=evidence[n], constraints=constraints[n])
        for n, rules in enumerate(bundles)
    ]


def _grouped(items: Iterable[T], key: Callable[[T], int]) -> dict[int, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
