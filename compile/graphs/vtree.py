"""A vtree read off an elimination tree: each variable stands above those that were eliminated before it."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from compile.graphs.decomposition import ROOT, Decomposition

MAX_SPINE = 12  # more siblings than this are paired up, to keep the vtree shallow

Subtree = tuple[int, int]  # its count of variables, and its node


class Vtree(NamedTuple):
    text: str  # in the SDD library's format
    height: int


def vtree(decomposition: Decomposition, variables: Mapping[int, int]) -> Vtree:
    """`variables` numbers, from 0, the vertices that are variables."""
    lines: list[str] = []
    heights: list[int] = []

    def leaf(variable: int) -> Subtree:
        lines.append(f"L {len(lines)} {variable + 1}")
        heights.append(1)
        return 1, len(lines) - 1

    def pair(left: Subtree, right: Subtree) -> Subtree:
        lines.append(f"I {len(lines)} {left[1]} {right[1]}")
        heights.append(1 + max(heights[left[1]], heights[right[1]]))
        return left[0] + right[0], len(lines) - 1

    def join(subtrees: list[Subtree]) -> Subtree:
        """Small subtrees go left, since apply multiplies out the primes, which are on the left."""
        *others, largest = sorted(subtrees, key=lambda subtree: subtree[0])
        while len(others) > MAX_SPINE:
            others = [reduce(pair, others[start : start + 2]) for start in range(0, len(others), 2)]
        return reduce(lambda right, left: pair(left, right), reversed(others), largest)

    below: dict[int, list[Subtree]] = {}
    for vertex in decomposition.order:
        own = [leaf(variables[vertex])] if vertex in variables else []
        if subtrees := own + below.pop(vertex, []):
            below.setdefault(decomposition.parent[vertex], []).append(join(subtrees))
    join(below.get(ROOT) or [leaf(0)])
    return Vtree("\n".join([f"vtree {len(lines)}", *lines, ""]), heights[-1])
