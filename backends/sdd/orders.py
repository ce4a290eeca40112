"""Orders of a diagram's variables: as a depth-first walk from the questions meets them.

No one order wins, and the gap between two may be anything from none to hopeless. So several are raced.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from compile.program.ground import GroundProgram, Rule


class Walk(NamedTuple):
    name: str
    by_height: int  # 1 takes an atom's shortest goals first, -1 its tallest, and 0 takes them as written
    is_top_down: bool = False  # a rule's choice comes before those beneath its body
    is_reversed: bool = False
    by_tables: bool = False  # the choices of an atom's rules come together, after all their bodies
    pace: float = 1.0  # above 1 for those that win less often


SHORTEST_FIRST, TALLEST_FIRST = Walk("shortest goals first", 1), Walk("tallest goals first", -1)
WALKS = SHORTEST_FIRST, TALLEST_FIRST, Walk("goals as written", 0, is_top_down=True, pace=1.5)
# For decisions over time, whose induction needs each step of a recursion to add only to the diagram's top.
LAST_STEPS_FIRST = Walk("last steps first", -1, is_reversed=True)
# For a network that is not mostly deterministic. Other methods find its probabilities, but not its proofs.
BY_TABLES = Walk("whole tables", -1, by_tables=True)


def heights_of(program: GroundProgram, components: Iterable[list[int]]) -> dict[int, int]:
    """How far each atom of the components, which come from the bottom up, is above the facts."""
    heights: dict[int, int] = {}
    for component in components:
        rules = [rule for atom in component for rule in program.definitions.get(atom, ())]
        height = 1 + max([heights.get(abs(goal), 0) for rule in rules for goal in rule.body], default=0)
        heights |= dict.fromkeys(component, height)
    return heights


def walk_order(
    program: GroundProgram,
    roots: Iterable[int],
    heights: Mapping[int, int],
    watches: Mapping[int, int],
    walk: Walk,
) -> list[int]:
    """The choices that the roots depend on. Each watch of an atom stands where a choice of the atom would."""

    def goal_key(atom: int) -> int:
        return walk.by_height * heights[atom]

    def rule_key(rule: Rule) -> int:
        return walk.by_height * max([heights[abs(goal)] for goal in rule.body], default=0)

    def around(variable: int | None, atoms: list[int]) -> list[int]:
        own = [] if variable is None else [~variable]
        return own + atoms if walk.is_top_down else atoms + own

    order, seen = dict[int, None](), set[int]()
    pending = sorted(roots, key=goal_key)[::-1]  # atoms to visit, and the complements of variables to place
    while pending:
        if (item := pending.pop()) < 0:
            order[~item] = None
        elif item not in seen:
            seen.add(item)
            steps = []
            for rule in sorted(program.definitions.get(item, ()), key=rule_key):
                steps += around(rule.choice, sorted(map(abs, rule.body), key=goal_key))
            if walk.by_tables:
                steps.sort(key=lambda step: step < 0)
            pending += reversed(around(watches.get(item), steps))
    return list(reversed(order) if walk.is_reversed else order)
