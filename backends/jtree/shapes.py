"""What a piece looks like, whatever its atoms and variables are called. Most programs have few shapes."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import pairwise

from backends.jtree.assembly import Recipe, conditions
from backends.jtree.drafts import CERTAINTY, Chance, Draft, Row, Templates, parents_of
from backends.jtree.gates import SMALL_TABLE, Gates
from backends.jtree.rules import CERTAIN, Rules
from backends.jtree.templates import cells
from compile.program.ground import NO_HEAD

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
