"""Undo the multiplying out of a rule's independent halves.

Grounding `q :- a(X), b(X), c(Y), d(Y)` gives a rule for each pair of X and Y, which ties every atom of one
half to every atom of the other. Where many bodies of an atom go on in the same set of ways, a new atom
stands for that set. The atoms that were there keep their truth in every world.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compile.program.ground import GroundProgram, Rule

MAX_RULES = 30_000  # a larger program would lose more time here than most gain
MIN_BODIES = 32  # of one atom
BODY_LENGTHS = range(3, 65)
MIN_SAVING = 4  # times fewer rules

Body = tuple[int, ...]
_END = (0, 0)  # the edge of a body that stops at a node


def factor_products(program: GroundProgram) -> GroundProgram:
    """The program with fewer rules for the same meaning, or else the very same program."""
    if not MIN_BODIES <= len(program.rules) <= MAX_RULES or (not _has_candidate(program)):
        return program
    by_head: dict[int, list[Rule]] = {}
    rules, count = [], program.atom_count
    for rule in program.rules:
        if rule.choice is None and len(rule.body) in BODY_LENGTHS:
            by_head.setdefault(rule.heads[0], []).append(rule)
        else:
            rules.append(rule)
    for head, own in by_head.items():
        if len(own) >= MIN_BODIES:
            atoms, factored = _Trie([rule.body for rule in own]).rules(head, count + 1)
            if MIN_SAVING * len(factored) <= len(own):
                count += atoms
                own = [Rule((atom,), body, None, own[0].location) for atom, body in factored]
        rules += own
    return program if count == program.atom_count else replace(program, atom_count=count, rules=rules)


def _has_candidate(program: GroundProgram) -> bool:
    import numpy as np

    table = program.table
    heads = table.heads.take(
        np.flatnonzero((table.choices < 0) & (table.bodies.lengths >= BODY_LENGTHS.start))
    )
    return bool(np.bincount(heads.values, minlength=1).max() >= MIN_BODIES)


class _Trie:
    """Bodies as paths from a root. Nodes from which the same paths go on are one node."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        self._numbers: dict[tuple[tuple[int, int], ...], int] = {}  # by their edges: literal and next node
        self._root = self._node(bodies, 0)
        self._edges = list(self._numbers)

    def _node(self, bodies: Sequence[Body], depth: int) -> int:
        following: dict[int, list[Body]] = {}
        for body in bodies:
            following.setdefault(body[depth] if depth < len(body) else 0, []).append(body)
        edges = [
            (literal, self._node(rest, depth + 1)) if literal else _END for literal, rest in following.items()
        ]
        return self._numbers.setdefault(tuple(sorted(edges)), len(self._numbers))

    def rules(self, head: int, first_new: int) -> tuple[int, list[tuple[int, Body]]]:
        """How many new atoms stand for the nodes where paths both meet and fork, and each head and body."""
        entries = Counter(node for edges in self._edges for literal, node in edges if literal)
        shared = [node for node, count in entries.items() if count > 1 and self._forks(node)]
        atoms = {node: atom for atom, node in enumerate(shared, first_new)}
        heads = {self._root: head} | atoms
        return len(atoms), [(atom, body) for node, atom in heads.items() for body in self._paths(node, atoms)]

    def _forks(self, node: int) -> bool:
        edges = self._edges[node]
        return len(edges) > 1 or (edges[0] != _END and self._forks(edges[0][1]))

    def _paths(self, start: int, atoms: dict[int, int]) -> Iterator[Body]:
        for literal, node in self._edges[start]:
            if not literal:
                yield ()
            elif node in atoms:
                yield literal, atoms[node]
            else:
                yield from ((literal, *rest) for rest in self._paths(node, atoms))
