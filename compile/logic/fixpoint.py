"""Least solutions of positive Boolean equations, in any algebra. This is what makes cycles sound."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

from compile.graphs.decomposition import Decomposition, decompose
from compile.logic.algebra import Algebra, F, all_of, any_of

# Each atom is the disjunction of its terms. A term is a known formula and the atoms conjoined with it.
Equations: TypeAlias = Mapping[int, list[tuple[F, list[int]]]]

MAX_KEPT_LAST = 2


def least_solution(
    algebra: Algebra[F],
    equations: Equations[F],
    wanted: Collection[int],
    rank: Callable[[int], int] | None = None,
) -> dict[int, F]:
    """The least solution, for the wanted atoms at least. `rank` gives an order to eliminate atoms in."""
    if any(len(atoms) > 1 for terms in equations.values() for _, atoms in terms):
        return _iterate(algebra, equations)
    order = sorted(equations, key=rank) if rank else _min_fill(equations)
    if len(wanted) <= MAX_KEPT_LAST:
        order.sort(key=lambda atom: atom in wanted)  # then nothing needs to be substituted back
    return _gaussian_elimination(algebra, equations, order, wanted)


def rounds_needed(reads: Mapping[int, Collection[int]]) -> int:
    """How many sweeps over the atoms, in this order, bring any monotone iteration to its end.

    A sweep can learn something new only from an atom that is read before it is updated, and in each
    world such an atom changes once.
    """
    pending, early = set(reads), set()
    for atom, others in reads.items():
        early |= pending.intersection(others)
        pending.remove(atom)
    return len(early) + 1


def _iterate(algebra: Algebra[F], equations: Equations[F]) -> dict[int, F]:
    values = dict.fromkeys(equations, algebra.false)
    reads = {atom: [other for _, atoms in terms for other in atoms] for atom, terms in equations.items()}
    for _ in range(rounds_needed(reads)):
        before = dict(values)
        for atom, terms in equations.items():
            conjunctions = [all_of(algebra, [known, *(values[a] for a in atoms)]) for known, atoms in terms]
            values[atom] = any_of(algebra, conjunctions)
        if values == before:
            break
    return values


def _min_fill(equations: Equations[F]) -> list[int]:
    atoms = list(equations)
    if len(atoms) <= 3:
        return atoms
    reads = {atom: [other for _, read in terms for other in read] for atom, terms in equations.items()}
    return [atoms[index] for index in atom_decomposition(reads).order]


def atom_decomposition(reads: Mapping[int, Collection[int]]) -> Decomposition:
    """A quick decomposition of a cycle's atoms, which are numbered in the order given."""
    number = {atom: index for index, atom in enumerate(reads)}
    edges = ((number[atom], number[other]) for atom, others in reads.items() for other in others)
    return decompose(len(number), edges, patience=0)


def _gaussian_elimination(
    algebra: Algebra[F], equations: Equations[F], order: list[int], wanted: Collection[int]
) -> dict[int, F]:
    """Solve x = base ∨ ⋁(edge ∧ y) by substituting one atom at a time. An atom's edge to itself drops out."""
    base = {
        x: any_of(algebra, [known for known, atoms in terms if not atoms]) for x, terms in equations.items()
    }
    edges: dict[int, dict[int, F]] = {x: {} for x in equations}
    readers: dict[int, dict[int, None]] = {x: {} for x in equations}

    def add_edge(x: int, y: int, condition: F) -> None:
        edges[x][y] = algebra.disjoin(edges[x].get(y, algebra.false), condition)
        readers[y][x] = None

    for x, terms in equations.items():
        for known, atoms in terms:
            if atoms and atoms[0] != x:
                add_edge(x, atoms[0], known)
    needed = set(wanted)
    for y in order:
        for z in edges[y]:
            del readers[z][y]
        for x in readers[y]:
            via = edges[x].pop(y)
            base[x] = algebra.disjoin(base[x], algebra.conjoin(via, base[y]))
            for z, condition in edges[y].items():
                if z != x:
                    add_edge(x, z, algebra.conjoin(via, condition))
        if y in needed:
            needed.update(edges[y])
        else:
            del base[y], edges[y]
    for x in reversed(order):
        if x in needed:
            base[x] = any_of(algebra, [base[x], *(algebra.conjoin(c, base[y]) for y, c in edges[x].items())])
    return base
