"""A network from drafts. Each draft is worked out once, and then copied wherever its shape occurs."""

from collections.abc import Iterable, Sequence

import numpy as np

from backends.jtree.drafts import Draft, Factor
from backends.jtree.network import CONSTANT, NEVER, Condition, Cycle, Factors, Network
from backends.jtree.rules import CERTAIN
from backends.jtree.states import Kind
from backends.jtree.templates import Template
from compile.program.ragged import Ints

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
