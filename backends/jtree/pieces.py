"""Tables for the rules that are on no cycle. Mutually exclusive atoms become one variable.

Pieces that read the same variables are *siblings*. If they never apply together, they are the rows of one
conditional probability table.

A piece's *shape* is what it looks like, whatever its atoms and variables are called.
Most programs have few shapes.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from backends.jtree.drafts import (
    CERTAINTY,
    SMALL_TABLE,
    Assembly,
    Chance,
    Draft,
    Gates,
    Recipe,
    Row,
    Templates,
    conditions,
    parents_of,
)
from backends.jtree.network import CONSTANT
from backends.jtree.rules import CERTAIN, Rules, Strata, describe_pieces, stratify
from backends.jtree.templates import cells
from backends.model import UNOBSERVED
from compile.program.ground import NO_HEAD
from compile.program.ragged import Ints, Ragged

CELLS_FOR_A_ROW = 8  # a sparser table is split into gates
CELLS_FOR_A_DISJUNCTION = 512  # gates serve these badly
MAX_CELLS = 1 << 20


class Shape:
    """A piece with its own numbers for its atoms, rules and parents, as a draft has them."""

    def __init__(
        self,
        rules: Rules,
        run: range,
        observed: dict[int, int],
        literals: Sequence[tuple[int, int]],
        templates: Templates,
    ) -> None:
        """The piece is this run of the rules. `observed` has each of its atoms in turn, with 1, 0 or -1.

        Each of its literals reads a variable, which is given by its rank, with a mask as `Assembly` has it.
        """
        self.head_count, self.rule_count, self._templates = len(observed), len(run), templates
        self.observed = {
            number: bool(value) for number, value in enumerate(observed.values(), 1) if value >= 0
        }
        self.rows = _rows(rules, run, {atom: n for n, atom in enumerate((NO_HEAD, *observed))}, literals)
        readers = {rank: place for place, (rank, _) in enumerate(literals)}
        # A variable that only impossible bodies read is no parent.
        parents = {rank: number for number, rank in enumerate(parents_of(self.rows), 1)}
        if len(parents) < max(readers, default=0):
            self.rows = [
                r._replace(masks={parents[v]: mask for v, mask in r.masks.items()}) for r in self.rows
            ]
        self.places = [readers[rank] for rank in parents]  # for each parent, a literal that reads it
        self.sizes = tuple([literals[place][1].bit_length() - 1 for place in self.places])
        draft = self._draft(self.observed)
        self.cell_count = draft.cell_count(parents.values())
        self.is_function = draft.are_views(self.rows)
        self.is_view = self.is_function and len(parents) == 1
        # How large a table these rows justify.
        self.worth = sum(
            [CELLS_FOR_A_ROW if len(r.heads) == 1 else CELLS_FOR_A_DISJUNCTION for r in self.rows]
        )
        self.fits_alone = self.fits(self.worth)

    def fits(self, worth: int) -> bool:
        return self.cell_count <= SMALL_TABLE or self.cell_count <= min(MAX_CELLS, worth)

    @cached_property
    def function(self) -> Hashable:
        """Equal for siblings that are the same function of their parents. None if it is no function."""
        if not self.is_function or self.head_count > 1:
            return None
        return frozenset([tuple(sorted(row.masks.items())) for row in self.rows])

    @cached_property
    def cells(self) -> frozenset[int] | None:
        """The cells in which a rule applies, or None if the atoms cannot be values of one variable."""
        if self.observed.get(1) is False and all(
            len(heads) == 1 and len(masks) < len(self.sizes) for masks, heads, _ in self.rows
        ):
            return None  # each cause has failed on its own, which ties fewer parents together
        if self.head_count == 1:
            parents = range(1, 1 + len(self.sizes))
            return frozenset().union(
                *[cells(self.sizes, tuple(map(r.masks.get, parents))) for r in self.rows]
            )
        layout = self._draft({}).family(self.rows).layout
        return frozenset(layout.rules) if layout.is_exclusive else None

    def recipe(self, fits: bool, hubs: bool) -> Recipe:
        """One table if it fits and the atoms exclude each other, and otherwise gates."""
        draft = self._draft(self.observed)
        is_table = self.is_view or (fits and self.cells is not None)
        (draft.add if is_table else Gates(draft, hubs).define)(self.rows)
        return Recipe(draft, self.head_count)

    def joined(self, others: Sequence["Shape"]) -> Recipe:
        """One table with these siblings, which never apply together."""
        rows, observed, heads, rules = [], {}, 0, 0
        for shape in (self, *others):
            for masks, own, chance in shape.rows:
                chance = chance if chance is CERTAINTY else Chance(chance.rule + rules, chance.has_rest)
                rows.append(Row(masks, tuple([head and head + heads for head in own]), chance))
            observed.update({atom + heads: value for atom, value in shape.observed.items()})
            heads, rules = heads + shape.head_count, rules + shape.rule_count
        draft = self._draft(observed)
        draft.add(rows)
        return Recipe(draft, heads)

    def _draft(self, observed: dict[int, bool]) -> Draft:
        return Draft(self.sizes, observed, self._templates)


def _rows(
    rules: Rules, run: range, numbers: dict[int, int], literals: Sequence[tuple[int, int]]
) -> list[Row]:
    """Those of the rules whose bodies can hold."""
    ends = (
        rules.heads.offsets[run.start : run.stop + 1].tolist(),
        rules.bodies.offsets[run.start : run.stop + 1].tolist(),
    )
    heads = [numbers[head] for head in rules.heads.values[ends[0][0] : ends[0][-1]].tolist()]
    signs = rules.bodies.values[ends[1][0] : ends[1][-1]].tolist()
    body = [(rank, mask, sign > 0) for (rank, mask), sign in zip(literals, signs, strict=True)]
    starts, rests = rules.starts[run.start : run.stop].tolist(), rules.has_rest[run.start : run.stop].tolist()
    spans = (pairwise([end - own[0] for end in own]) for own in ends)
    return [
        Row(masks, tuple(heads[a:b]), CERTAINTY if starts[rule] == CERTAIN else Chance(rule, rests[rule]))
        for rule, ((a, b), (c, d)) in enumerate(zip(*spans, strict=True))
        if (masks := conditions(body[c:d])) is not None
    ]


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
