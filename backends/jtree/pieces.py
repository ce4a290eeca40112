"""Tables for the rules that are on no cycle. Mutually exclusive atoms become one variable.

Pieces that read the same variables, and never apply together, are rows of one conditional probability table.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain

from backends.jtree.assembly import Assembly, Recipe, conditions
from backends.jtree.drafts import CERTAINTY, Chance, Draft, Row, Templates, parents_of
from backends.jtree.gates import SMALL_TABLE, Gates
from backends.jtree.network import CONSTANT
from backends.jtree.rules import CERTAIN
from backends.jtree.strata import Strata, describe_pieces
from compile.program.ground import NO_HEAD
from compile.program.ragged import Ints

CELLS_FOR_A_ROW = 8  # a sparser table is split into gates
CELLS_FOR_A_DISJUNCTION = 512  # gates serve these badly
MAX_CELLS = 1 << 20


class Shape:
    """A piece with its own numbers for its atoms, rules and parents, as a draft has them."""

    def __init__(self, rows: list[Row], draft: Draft, places: list[int], heads: int, rules: int) -> None:
        self.rows, self.draft, self.heads, self.rules = rows, draft, heads, rules
        self.places = places  # for each parent, a literal that reads it
        self.cell_count = draft.cell_count(range(1, draft.given))
        # How large a table these rows justify.
        self.worth = sum(CELLS_FOR_A_ROW if len(row.heads) == 1 else CELLS_FOR_A_DISJUNCTION for row in rows)
        is_function = draft.are_views(rows)
        self.is_view = is_function and len(places) == 1
        # Siblings that are the same function of their parents are the same atom.
        self.function = (
            frozenset(frozenset(row.masks.items()) for row in rows) if is_function and heads == 1 else None
        )

    @cached_property
    def cells(self) -> frozenset[int] | None:
        """The cells in which a rule applies, or None if the atoms cannot be values of one variable."""
        if self.draft.observed.get(1) is False and all(
            len(heads) == 1 and len(masks) < len(self.places) for masks, heads, _ in self.rows
        ):
            return None  # each cause has failed on its own, which ties fewer parents together
        layout = self.draft.family(self.rows).layout
        return frozenset(layout.rules) if layout.is_exclusive else None


Sibling = tuple[int, Shape]


class Pieces:
    def __init__(
        self, strata: Strata, observed: Ints, assembly: Assembly, templates: Templates, hubs: bool
    ) -> None:
        self._rules = rules = strata.rules
        self._observed, self._assembly, self._templates, self._hubs = observed, assembly, templates, hubs
        atoms, self._codes = describe_pieces(strata, observed)
        self._heads = atoms.tuples()
        self._offsets = strata.offsets.tolist()
        self._read = abs(rules.bodies.values).tolist()
        self._read_offsets = rules.bodies.offsets[strata.offsets].tolist()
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
            ranks = _ranks(variables)
            if (shape := shapes.get(key := (codes[piece], ranks, masks))) is None:
                shape = shapes[key] = self._shape(piece, ranks, masks)
            if shape.rows:
                siblings.setdefault(tuple([variables[i] for i in shape.places]), []).append((piece, shape))
        for parents, group in siblings.items():
            if len(group) == 1:
                piece, shape = group[0]
                self._add(piece, shape, parents, _fits(shape.cell_count, shape.worth))
            elif all(shape.is_view for _, shape in group):
                for piece, shape in group:
                    self._add(piece, shape, parents, True)
            else:
                self._add_siblings(parents, group)

    def _add_siblings(self, parents: tuple[int, ...], group: Sequence[Sibling]) -> None:
        """Join pieces in the program's order while they stay exclusive: a table's rows stand together."""
        fits = _fits(group[0][1].cell_count, sum(shape.worth for _, shape in group))
        run, covered, firsts, twins = list[Sibling](), set[int](), dict[Hashable, int](), []
        for piece, shape in group:
            if shape.function and (first := firsts.setdefault(shape.function, piece)) != piece:
                twins.append((self._heads[piece][0], self._heads[first][0]))
            elif not fits or shape.cells is None:
                self._add(piece, shape, parents, False)
            elif covered.isdisjoint(shape.cells):
                run.append((piece, shape))
                covered |= shape.cells
            else:
                self._add_run(run, parents)
                run, covered = [(piece, shape)], set(shape.cells)
        if run:
            self._add_run(run, parents)
        variables, masks = self._assembly.variables, self._assembly.masks
        for twin, atom in twins:
            variables[twin], masks[twin] = variables[atom], masks[atom]

    def _add(self, piece: int, shape: Shape, parents: tuple[int, ...], fits: bool) -> None:
        """Add one piece: as one table if it fits and can be one, and otherwise as gates."""
        if (recipe := self._recipes.get((shape, fits))) is None:
            draft = Draft(shape.draft.sizes[1:], shape.draft.observed, self._templates)
            is_table = shape.is_view or (fits and shape.cells is not None)
            (draft.add if is_table else Gates(draft, self._hubs).define)(shape.rows)
            recipe = self._recipes[shape, fits] = Recipe(draft, shape.heads)
        self._assembly.add(
            recipe, parents, range(self._offsets[piece], self._offsets[piece + 1]), self._heads[piece]
        )

    def _add_run(self, run: Sequence[Sibling], parents: tuple[int, ...]) -> None:
        if len(run) == 1:
            self._add(*run[0], parents, True)
            return
        pieces, shapes = zip(*run, strict=True)
        if (recipe := self._recipes.get(shapes)) is None:
            recipe = self._recipes[shapes] = self._joined(shapes)
        rules = chain.from_iterable([range(self._offsets[p], self._offsets[p + 1]) for p in pieces])
        self._assembly.add(recipe, parents, rules, chain.from_iterable(map(self._heads.__getitem__, pieces)))

    def _joined(self, shapes: Sequence[Shape]) -> Recipe:
        rows, observed, heads, rules = [], {}, 0, 0
        for shape in shapes:
            for masks, own, chance in shape.rows:
                chance = chance if chance == CERTAINTY else Chance(chance.rule + rules, chance.has_rest)
                rows.append(Row(masks, tuple([head and head + heads for head in own]), chance))
            observed.update({atom + heads: value for atom, value in shape.draft.observed.items()})
            heads, rules = heads + shape.heads, rules + shape.rules
        draft = Draft(shapes[0].draft.sizes[1:], observed, self._templates)
        draft.add(rows)
        return Recipe(draft, heads)

    def _shape(self, piece: int, ranks: tuple[int, ...], masks: tuple[int, ...]) -> Shape:
        start, end, atoms = self._offsets[piece], self._offsets[piece + 1], self._heads[piece]
        numbers = {atom: number for number, atom in enumerate((NO_HEAD, *atoms))}
        observed = {numbers[atom]: bool(self._observed[atom]) for atom in atoms if self._observed[atom] >= 0}
        rows, first, rules = [], 0, self._rules
        for rule in range(start, end):
            signs = [literal > 0 for literal in rules.bodies[rule].tolist()]
            own, first = slice(first, first + len(signs)), first + len(signs)
            if (body := conditions(zip(ranks[own], masks[own], signs, strict=True))) is not None:
                is_certain = rules.starts[rule] == CERTAIN
                chance = CERTAINTY if is_certain else Chance(rule - start, bool(rules.has_rest[rule]))
                rows.append(Row(body, tuple([numbers[head] for head in rules.heads[rule].tolist()]), chance))
        # The variables that only impossible bodies read are no parents.
        parents = {rank: number for number, rank in enumerate(parents_of(rows), 1)}
        if len(parents) < max(ranks, default=0):
            rows = [row._replace(masks={parents[v]: mask for v, mask in row.masks.items()}) for row in rows]
        readers = {rank: place for place, rank in enumerate(ranks)}
        places = [readers[rank] for rank in parents]
        draft = Draft([masks[place].bit_length() - 1 for place in places], observed, self._templates)
        return Shape(rows, draft, places, len(atoms), end - start)


def _fits(cells: float, worth: int) -> bool:
    return cells <= SMALL_TABLE or cells <= min(MAX_CELLS, worth)


def _ranks(variables: list[int]) -> tuple[int, ...]:
    """Number the variables from 1, in their order. The constant stays 0."""
    distinct = sorted({CONSTANT, *variables})
    if len(distinct) < 16:
        return tuple(map(distinct.index, variables))
    return tuple(map({variable: rank for rank, variable in enumerate(distinct)}.__getitem__, variables))
