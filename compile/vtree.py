"""A vtree read off an elimination tree: each variable stands above the subtrees that were eliminated before it."""

from collections.abc import Mapping

from compile.decomposition import ROOT, Decomposition


def vtree_text(decomposition: Decomposition, variables: Mapping[int, int]) -> str:
    """The vtree in the SDD library's format. `variables` numbers, from 1, the vertices that are variables."""
    lines: list[str] = []

    def node(kind: str, *fields: int) -> int:
        lines.append(" ".join(map(str, (kind, len(lines), *fields))))
        return len(lines) - 1

    def balanced(subtrees: list[int]) -> list[int]:
        while len(subtrees) > 1:
            pairs = (subtrees[start : start + 2] for start in range(0, len(subtrees), 2))
            subtrees = [node("I", *pair) if len(pair) == 2 else pair[0] for pair in pairs]
        return subtrees

    below: dict[int, list[int]] = {}
    for vertex in decomposition.order:
        subtree = balanced(below.pop(vertex, []))
        if vertex in variables:
            subtree = balanced([node("L", variables[vertex]), *subtree])
        below.setdefault(decomposition.parent[vertex], []).extend(subtree)
    balanced(below.get(ROOT) or [node("L", 1)])
    return "\n".join([f"vtree {len(lines)}", *lines, ""])
