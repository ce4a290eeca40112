"""Tables for the rules that are on no cycle. Mutually exclusive atoms become one variable.

Pieces that read the same variables are *siblings*. If they never apply together, they are the rows of one
conditional probability table.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from backends.jtree.assembly import Assembly, Recipe
from backends.jtree.drafts import Templates
from backends.jtree.network import CONSTANT
from backends.jtree.rules import CERTAIN
from backends.jtree.shapes import Shape
from backends.jtree.strata import Strata, describe_pieces, stratify
from backends.model import UNOBSERVED
from compile.program.ragged import Ints, Ragged

MANY_CAUSES = 256
ATOMS_FOR_A_CAUSE = 200  # splitting causes takes some passes over all the program's atoms
CAUSES_FOR_A_GATE = 4

Sibling = tuple[int, Shape]


class Pieces:
    """`observed` has 1, 0 or `UNOBSERVED` for each atom."""

    def __init__(
        self, strata: Strata, observed: Ints, assembly: Assembly, templates: Templates, hubs: bool
    ) -> None:
        self._rules = rules = strata.rules
        self._observed, self._assembly, self._templates, self._hubs = observed, assembly, templates, hubs
        atoms, self._codes = describe_pieces(strata, observed)
        self._heads = atoms.tuples()
        self._offsets, self._starts = strata.offsets.tolist(), rules.starts.tolist()
        self._read = abs(rules.bodies.values).tolist()
        self._read_offsets = rules.bodies.offsets[strata.offsets].tolist()
        is_long = np.diff(strata.offsets) > max(MANY_CAUSES, rules.atom_count // ATOMS_FOR_A_CAUSE)
        is_plain = np.diff(rules.heads.offsets[strata.offsets]) == np.diff(strata.offsets)
        self._long = set() if hubs else set(np.flatnonzero(is_long & is_plain).tolist())
        self._shapes: dict[Hashable, Shape] = {}
        self._recipes: dict[Hashable, Recipe] = {}

    def add_layer(self, layer: Iterable[int]) -> None:
        """Add pieces that read only atoms that are already defined."""
        variable_of, mask_of = self._assembly.variables.__getitem__, self._assembly.masks.__getitem__
        all_read, offsets, codes, shapes = self._read, self._read_offsets, self._codes, self._shapes
        siblings: dict[tuple[int, ...], list[Sibling]] = {}
        for piece in layer:
            read = all_read[offsets[piece] : offsets[piece + 1]]
            variables, masks = list(map(variable_of, read)), tuple(map(mask_of, read))
            if piece in self._long and self._split(piece, variables, masks):
                continue
            ranks = _ranks(variables)
            if (shape := shapes.get(key := (codes[piece], ranks, masks))) is None:
                run = range(self._offsets[piece], self._offsets[piece + 1])
                observed = {atom: int(self._observed[atom]) for atom in self._heads[piece]}
                literals = list(zip(ranks, masks, strict=True))
                shape = shapes[key] = Shape(self._rules, run, observed, literals, self._templates)
            if shape.rows:
                siblings.setdefault(tuple(map(variables.__getitem__, shape.places)), []).append(
                    (piece, shape)
                )
        for parents, group in siblings.items():
            if len(group) == 1 or not parents or all(shape.is_view for _, shape in group):
                for piece, shape in group:
                    self._add(piece, shape, parents, shape.fits_alone)
            else:
                self._add_siblings(parents, group)

    def _add_siblings(self, parents: tuple[int, ...], group: Sequence[Sibling]) -> None:
        """Make variables of siblings that exclude each other, and alias those that are the same function.

        A value of one table may well equal a value of another. It must stay with its own table, or else that
        table's children would read two variables.
        """
        fits = group[0][1].fits_alone or group[0][1].fits(sum([shape.worth for _, shape in group]))
        firsts: dict[Hashable, int] = {}
        twins, loose = list[tuple[int, int]](), list[Sibling]()
        for run in _exclusive_runs(group) if fits else [[sibling] for sibling in group]:
            if fits and _is_table(run) and not all(shape.function in firsts for _, shape in run):
                self._add_run(run, parents)
                firsts |= {shape.function: piece for piece, shape in run if shape.function}
                continue
            for piece, shape in run:
                if shape.function and (first := firsts.setdefault(shape.function, piece)) != piece:
                    twins.append((self._heads[piece][0], self._heads[first][0]))
                elif not fits or shape.cells is None:
                    self._add(piece, shape, parents, False)
                else:
                    loose.append((piece, shape))
        for run in _exclusive_runs(loose):
            self._add_run(run, parents)
        variables, masks = self._assembly.variables, self._assembly.masks
        for twin, atom in twins:
            variables[twin], masks[twin] = variables[atom], masks[atom]

    def _add(self, piece: int, shape: Shape, parents: tuple[int, ...], fits: bool) -> None:
        if (recipe := self._recipes.get((shape, fits))) is None:
            recipe = self._recipes[shape, fits] = shape.recipe(fits, self._hubs)
        starts = self._starts[self._offsets[piece] : self._offsets[piece + 1]]
        self._assembly.add(recipe, parents, starts, self._heads[piece])

    def _add_run(self, run: Sequence[Sibling], parents: tuple[int, ...]) -> None:
        if len(run) == 1:
            self._add(run[0][0], run[0][1], parents, True)
            return
        pieces, shapes = zip(*run, strict=True)
        if (recipe := self._recipes.get(shapes)) is None:
            recipe = self._recipes[shapes] = shapes[0].joined(shapes[1:])
        starts = [start for p in pieces for start in self._starts[self._offsets[p] : self._offsets[p + 1]]]
        self._assembly.add(recipe, parents, starts, [head for p in pieces for head in self._heads[p]])

    def _split(self, piece: int, variables: list[int], masks: tuple[int, ...]) -> bool:
        """Define an atom with many causes through gates with a few each, whose shapes then repeat.

        False, with nothing done, if the causes may be the cells of one table.
        """
        rules = self._rules.take(np.arange(self._offsets[piece], self._offsets[piece + 1]))
        parents = len(set(variables) - {CONSTANT})
        repeat = parents <= 1 and (rules.starts != CERTAIN).sum() > MANY_CAUSES * max(1, len(set(masks)))
        if parents <= MANY_CAUSES and not repeat:
            return False
        latest = np.zeros(len(rules), np.intp)
        np.maximum.at(latest, rules.bodies.owners, variables)
        (head,), gates = self._heads[piece], self._assembly.new_atoms(-(-len(rules) // CAUSES_FOR_A_GATE))
        heads = Ragged.from_matrix(gates.repeat(CAUSES_FOR_A_GATE)[: len(rules), None])
        rules = replace(rules.take(np.argsort(latest, kind="stable")), heads=heads)
        columns = Ragged.from_matrix(np.full((len(gates), 1), head)), Ragged.from_matrix(gates[:, None])
        strata = stratify(rules.extended(int(gates[-1]), *columns))
        observed = np.full(gates[-1] + 1, UNOBSERVED)
        observed[head], observed[gates] = self._observed[head], UNOBSERVED if self._observed[head] else 0
        pieces = Pieces(strata, observed, self._assembly, self._templates, self._hubs)
        for layer in strata.layers():
            pieces.add_layer(layer)
        return True


def _exclusive_runs(siblings: Iterable[Sibling]) -> list[list[Sibling]]:
    """Join pieces in the program's order while no two apply together: a table's rows stand together."""
    runs, covered = list[list[Sibling]](), None
    for piece, shape in siblings:
        if covered is None or shape.cells is None or not covered.isdisjoint(shape.cells):
            runs.append([])
            covered = None if shape.cells is None else set[int]()
        runs[-1].append((piece, shape))
        if covered is not None:
            covered |= shape.cells or set()
    return runs


def _is_table(run: Sequence[Sibling]) -> bool:
    """Whether these pieces surely belong together: one makes a choice, or they leave no cell empty."""
    shapes = [shape for _, shape in run]
    is_total = sum(len(shape.cells or ()) for shape in shapes) == shapes[0].cell_count
    return len(run) > 1 and (is_total or not all(shape.is_function for shape in shapes))


def _ranks(variables: list[int]) -> tuple[int, ...]:
    """Number the variables from 1, in their order. The constant stays 0."""
    distinct = sorted({CONSTANT, *variables})
    if len(distinct) < 16:
        return tuple(map(distinct.index, variables))
    return tuple(map({variable: rank for rank, variable in enumerate(distinct)}.__getitem__, variables))
