"""A small network under construction, and the means to grow one from rules.

A draft numbers its variables, atoms and rules for itself, so that it serves every part of a program that
has its shape. After the constant come the variables that it is given, and then its own.

Long bodies and atoms with many causes become small tables. A chain or a tree of gates takes the causes in
one order, which may cut across the rest of the network. A *hub* takes them in any order: it is a cycle of
one atom, to whose level each cause is tied on its own. Its tables are slower, so it is the second choice.

Each draft is worked out once, and the network is assembled by copying it wherever its shape occurs.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count, groupby, starmap
from math import inf, prod
from typing import NamedTuple

import numpy as np

from backends.jtree.network import ALWAYS, CONSTANT, NEVER, Condition, Cycle, Factors, Network
from backends.jtree.rules import CERTAIN
from backends.jtree.states import Kind
from backends.jtree.templates import NONE, Closure, Conditional, Layout, Pattern, Template, Truth
from compile.errors import ImpossibleEvidence
from compile.logic.algebra import LONGEST_CHAIN
from compile.program.ground import NO_HEAD
from compile.program.ragged import Ints

MAX_AXES = 30


class Chance(NamedTuple):
    rule: int  # whose choice it is, or -1 for none
    has_rest: bool


CERTAINTY = Chance(-1, False)


class Row(NamedTuple):
    """A rule whose body is a mask of values for each of some variables."""

    masks: dict[int, int]
    heads: tuple[int, ...]
    chance: Chance = CERTAINTY


class Factor(NamedTuple):
    scope: tuple[int, ...]  # ordinary variables, then any that are on a cycle
    template: Template
    rules: list[int]


class Family(NamedTuple):
    """Rows laid out over their parents. The nth of the heads has the value n."""

    rows: Sequence[Row]
    parents: tuple[int, ...]
    heads: Sequence[int]
    layout: Layout


class Templates:
    """Gives drafts one object for each template, so that their tables are filled together."""

    def __init__(self) -> None:
        self.layout = cache(Layout)
        self.conditional = cache(Conditional)


class Draft:
    """Adds a variable for each family of mutually exclusive atoms."""

    def __init__(self, sizes: Iterable[int], observed: Mapping[int, bool], templates: Templates) -> None:
        self.sizes = [1, *sizes]
        self.given = len(self.sizes)
        self.observed = observed
        self.hubs: list[int] = []  # the variables that are cycles of one atom
        self.factors: list[Factor] = []
        self.atoms: dict[int, Condition] = {}  # any other atom is false
        self._templates = templates

    def new_variable(self, size: int) -> int:
        self.sizes.append(size)
        return len(self.sizes) - 1

    def cell_count(self, variables: Collection[int]) -> float:
        """The size of a table over these ordinary variables."""
        return prod(map(self.sizes.__getitem__, variables)) if len(variables) <= MAX_AXES else inf

    def family(self, rows: Sequence[Row]) -> Family:
        parents, values, patterns = parents_of(rows), {NO_HEAD: NONE}, []
        for masks, heads, chance in rows:
            numbers = tuple([values.setdefault(head, len(values) - 1) for head in heads])
            is_total = not chance.has_rest and NONE not in numbers
            patterns.append(Pattern(tuple(map(masks.get, parents)), numbers, is_total))
        sizes = tuple(map(self.sizes.__getitem__, parents))
        return Family(rows, parents, list(values)[1:], self._templates.layout(sizes, tuple(patterns)))

    def add(self, rows: Sequence[Row]) -> None:
        """The rows' heads must exclude each other."""
        if len(parents := parents_of(rows)) == 1 and self.are_views(rows):
            self._add_views(rows, parents[0])
        else:
            self.add_variable(self.family(rows))

    def add_variable(self, family: Family) -> None:
        rows, scope, heads, layout = family
        is_observed = not self.observed.keys().isdisjoint(heads)
        values = (*range(len(heads)), *(() if layout.is_total else (NONE,)))
        if is_observed and not (values := self._agreeing(heads, values)):
            raise ImpossibleEvidence
        variable = self.new_variable(len(values)) if len(values) > 1 else CONSTANT
        rules = [row.chance.rule for row in rows]
        if variable != CONSTANT or is_observed or max(rules) >= 0:
            scope = scope if variable == CONSTANT else (*scope, variable)
            self.factors.append(Factor(scope, self._templates.conditional(layout, values), rules))
        self.atoms.update({heads[v]: (variable, 1 << i) for i, v in enumerate(values) if v != NONE})

    def are_views(self, rows: Iterable[Row]) -> bool:
        """An unobserved atom that is a function of one variable is just a set of that variable's values."""
        return all(chance is CERTAINTY and heads[0] not in self.observed for _, heads, chance in rows)

    def _agreeing(self, heads: Sequence[int], values: tuple[int, ...]) -> tuple[int, ...]:
        seen = [(value, self.observed[head]) for value, head in enumerate(heads) if head in self.observed]
        return tuple([value for value in values if all((value == v) == holds for v, holds in seen)])

    def _add_views(self, rows: Iterable[Row], parent: int) -> None:
        every, masks = (1 << self.sizes[parent]) - 1, dict[int, int]()
        for conditions, (head,), _ in rows:
            masks[head] = masks.get(head, 0) | conditions.get(parent, every)
        self.atoms.update({h: ALWAYS if mask == every else (parent, mask) for h, mask in masks.items()})


def parents_of(rows: Iterable[Row]) -> tuple[int, ...]:
    return tuple(sorted({variable for row in rows for variable in row.masks}))


SMALL_TABLE = 16  # cells
MAX_COVERED = 1 << 10  # cells in which one body holds
CHAIN_LINK = 4
MIN_SPOKES = 8


class Gates:
    def __init__(self, draft: Draft, hubs: bool) -> None:
        self._hubs = hubs
        self._draft = draft
        self._auxiliary = count(-1, -1)  # these heads are no atoms of the program

    def define(self, rows: Sequence[Row]) -> None:
        """Define the heads of any rows, each as a Boolean variable of its own."""
        causes: dict[int, list[Row]] = {}
        for row in rows:
            masks, heads, chance = row = self._shorten(row)
            if len(heads) == 1:
                causes.setdefault(heads[0], []).append(row)
                continue
            outcomes = tuple([head and next(self._auxiliary) for head in heads])
            self._draft.add([Row(masks, outcomes, chance)])
            for head, outcome in zip(heads, outcomes, strict=True):
                if head != NO_HEAD:
                    causes.setdefault(head, []).append(Row(self._holds(outcome), (head,)))
        for head, found in causes.items():
            found.sort(key=_variables)
            if self._draft.observed.get(head) is False:  # then each cause has failed, on its own
                for _, alike in groupby(found, _variables):
                    self._draft.add(list(alike))
            elif self._hubs and len(found) >= MIN_SPOKES:
                self._add_hub(head, found)
            else:
                self._disjoin(found)

    def add_closure(self, row: Row, levels: tuple[int, ...], kind: Kind) -> None:
        """Add a rule on a cycle. The levels are the variables of its head, and of its body's atoms there."""
        masks, sizes = self._shorten(row).masks, self._draft.sizes
        is_mirrored = kind == Kind.SYMMETRIC and len(levels) > 1
        closure = Closure(tuple([sizes[v] for v in masks]), tuple(masks.values()), kind, is_mirrored)
        self._draft.factors.append(Factor((*masks, *levels), closure, [row.chance.rule]))

    def add_truth(self, atom: int, level: int, kind: Kind) -> None:
        """Let rules and questions outside a cycle read one of its atoms."""
        draft = self._draft
        if (observed := draft.observed.get(atom)) is None:
            draft.atoms[atom] = (variable := draft.new_variable(2)), 0b01
            draft.factors.append(Factor((variable, level), Truth((True, False), kind), []))
        else:
            draft.atoms[atom] = ALWAYS if observed else NEVER
            draft.factors.append(Factor((level,), Truth((observed,), kind), []))

    def _shorten(self, row: Row) -> Row:
        """An equivalent row whose body reads few variables."""
        masks, heads, chance = row
        if prod(mask.bit_count() for mask in masks.values()) > MAX_COVERED and len(masks) > 1:
            masks = dict(starmap(self._indicator, masks.items()))
        if self._hubs and len(masks) >= MIN_SPOKES:
            failure, sizes = next(self._auxiliary), self._draft.sizes
            ways = [{variable: mask ^ ((1 << sizes[variable]) - 1)} for variable, mask in masks.items()]
            self._add_hub(failure, [Row(way, (failure,)) for way in ways])
            masks = {variable: mask ^ 0b11 for variable, mask in self._holds(failure).items()}
        while len(masks) > 2 and self._draft.cell_count(masks) > SMALL_TABLE:
            pairs = [dict(items) for items in _in_twos(sorted(masks.items()))]
            joined = pairs if len(pairs) > LONGEST_CHAIN else pairs[:1]
            masks = {v: mask for pair in pairs[len(joined) :] for v, mask in pair.items()}
            for pair in joined:
                masks |= self._gate([Row(pair, heads)]).masks
        return Row(masks, heads, chance)

    def _indicator(self, variable: int, mask: int) -> Condition:
        """The same condition, on a Boolean variable."""
        if self._draft.sizes[variable] == 2:
            return variable, mask
        head = next(self._auxiliary)
        self._draft.add_variable(self._draft.family([Row({variable: mask}, (head,))]))
        return self._draft.atoms.pop(head)

    def _add_hub(self, head: int, rows: list[Row]) -> None:
        self._draft.hubs.append(level := self._draft.new_variable(1))
        for row in rows:
            self.add_closure(row, (level,), Kind.SYMMETRIC)
        self.add_truth(head, level, Kind.SYMMETRIC)

    def _disjoin(self, rows: list[Row]) -> None:
        while len(chunks := list(self._chunks(rows, SMALL_TABLE))) > LONGEST_CHAIN:
            rows = [self._gate(chunk) for chunk in chunks]
        *links, last = self._chunks(rows, CHAIN_LINK) if len(chunks) > 1 else chunks
        carried: list[Row] = []
        for link in links:
            carried = [self._gate(carried + link)]
        self._draft.add(carried + last)

    def _chunks(self, rows: list[Row], limit: int) -> Iterator[list[Row]]:
        """Two rows stay together past the limit, unless their table would have very many cells."""
        chunk, read = list[Row](), set[int]()
        for row in rows:
            wider = read.union(row.masks)
            allowed = limit if len(chunk) > 1 else MAX_COVERED
            if chunk and len(wider) > len(read) and self._draft.cell_count(wider) > allowed:
                yield chunk
                chunk, wider = [], set(row.masks)
            chunk.append(row)
            read = wider
        yield chunk

    def _gate(self, rows: Sequence[Row]) -> Row:
        """A certain row with the same head, whose body holds if any of these rows fires."""
        gate = next(self._auxiliary)
        self._draft.add([Row(masks, (gate,), chance) for masks, _, chance in rows])
        return Row(self._holds(gate), rows[0].heads)

    def _holds(self, head: int) -> dict[int, int]:
        variable, mask = self._draft.atoms.pop(head)
        return {variable: mask} if variable else {}


def _variables(row: Row) -> list[int]:
    return sorted(row.masks)


def _in_twos(items: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    return (items[start : start + 2] for start in range(0, len(items), 2))


FALSE = 0b10  # as a mask of the constant


class Recipe:
    """A finished draft that defines the atoms from 1 to `heads`, with a list of its copies."""

    __slots__ = ("copies", "draft", "heads", "sizes", "starts", "variables")

    def __init__(self, draft: Draft, heads: int) -> None:
        self.draft = draft
        self.sizes = draft.sizes[draft.given :]
        conditions = (draft.atoms.get(head, NEVER) for head in range(1, heads + 1))
        self.heads = [(variable, mask | 1 << draft.sizes[variable]) for variable, mask in conditions]
        self.copies = 0
        self.variables: list[int] = []  # what the draft's variables are in each copy, in turn
        self.starts: list[int] = []  # likewise, where its rules' parameters start


class Assembly:
    """`variables` and `masks` give the condition of each atom.

    Each of these masks has one more bit, above those of its variable's values, which tells their number.
    """

    def __init__(self, atom_count: int) -> None:
        self.sizes = [1]
        self.cycles: dict[int, Cycle] = {}
        self.variables = [CONSTANT] * (atom_count + 1)
        self.masks = [FALSE] * (atom_count + 1)
        self._recipes: list[Recipe] = []

    def add(self, recipe: Recipe, given: Iterable[int], starts: Iterable[int], heads: Iterable[int]) -> None:
        """Add a copy of a recipe, for these variables, rules' parameters and atoms."""
        start = len(self.sizes)
        self.sizes += recipe.sizes
        variables = CONSTANT, *given, *range(start, len(self.sizes))
        for head, (variable, mask) in zip(heads, recipe.heads):  # noqa: B905 (this is the innermost loop)
            self.variables[head], self.masks[head] = variables[variable], mask
        for hub in recipe.draft.hubs:
            self.cycles[variables[hub]] = Cycle(variables[hub], Kind.SYMMETRIC)
        if not recipe.copies:
            self._recipes.append(recipe)
        recipe.copies += 1
        recipe.variables += variables
        recipe.starts += starts

    def new_atoms(self, count: int) -> Ints:
        self.variables += [CONSTANT] * count
        self.masks += [FALSE] * count
        return np.arange(len(self.masks) - count, len(self.masks))

    def new_cycle(self, atoms: int, kind: Kind) -> range:
        levels = range(len(self.sizes), len(self.sizes) + atoms)
        self.sizes += [1] * atoms
        self.cycles |= dict.fromkeys(levels, Cycle(levels.start, kind))
        return levels

    def condition(self, atom: int) -> Condition:
        return self.variables[atom], self.masks[atom] ^ 1 << self.sizes[self.variables[atom]]

    def finish(self) -> Network:
        found: dict[tuple[Template, int], list[tuple[Ints, Ints]]] = {}
        for recipe in self._recipes:
            variables = np.array(recipe.variables, np.intp).reshape(recipe.copies, -1)
            own = np.array(recipe.starts, np.intp).reshape(recipe.copies, -1)
            own = np.column_stack([own, np.full(recipe.copies, CERTAIN)])  # for the rule -1
            alike: dict[tuple[Template, int], list[Factor]] = {}
            for factor in recipe.draft.factors:
                alike.setdefault((factor.template, len(factor.scope)), []).append(factor)
            for key, group in alike.items():
                scopes, _, rules = zip(*group, strict=True)
                found.setdefault(key, []).append((_copied(variables, scopes), _copied(own, rules)))
        factors = [
            Factors(template, *map(np.concatenate, zip(*parts, strict=True)))
            for (template, _), parts in found.items()
        ]
        return Network(self.sizes, self.cycles, factors)


def _copied(copies: Ints, places: Sequence[Sequence[int]]) -> Ints:
    """A row for each list of places in each copy."""
    return copies[:, np.array(places, np.intp)].reshape(len(copies) * len(places), len(places[0]))


def conditions(body: Iterable[tuple[int, int, bool]]) -> dict[int, int] | None:
    """The values that a body allows for each variable, or None if it cannot hold.

    Each literal is a variable, a mask as an `Assembly` has them, and whether it is positive.
    """
    masks: dict[int, int] = {}
    for variable, mask, is_positive in body:
        top = 1 << mask.bit_length() - 1
        mask ^= top if is_positive else 2 * top - 1
        if not (mask := mask & masks.get(variable, mask)):
            return None
        masks[variable] = mask
    masks.pop(CONSTANT, None)
    return masks
