"""The library's draws of one value from a list. An identifier tells one draw from another."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from compile.errors import InputError
from plp.language.arithmetic import evaluate_exactly
from plp.language.builtins.lists import LIBRARY, without_item
from plp.language.builtins.registry import Engine, Solution, items_at
from plp.language.printing import show
from plp.language.terms import Struct, Term, arguments, indicator, is_ground, make_list

UNREAD = "$unread"  # in place of the other values, if nothing reads them, since n values leave n such lists


@LIBRARY.builtin("select_uniform", "++??")
def _uniform(engine: Engine, identifier: Term, values: Term, value: Term, rest: Term) -> Iterable[Solution]:
    return _draw(engine, identifier, None, values, value, rest)


@LIBRARY.builtin("sample_uniform1", "++?")
def _sample(engine: Engine, identifier: Term, values: Term, value: Term) -> Iterable[Solution]:
    return _uniform(engine, Struct("$sample", (identifier,)), values, value, UNREAD)


@LIBRARY.builtin("select_weighted", "+++??")
def _weighted(engine: Engine, identifier: Term, weights: Term, *others: Term) -> Iterable[Solution]:
    return _draw(engine, identifier, tuple(items_at(1, weights)), *others)


@LIBRARY.builtin("select_weighted", "++??")
def _of_pairs(engine: Engine, identifier: Term, pairs: Term, value: Term, rest: Term) -> Iterable[Solution]:
    items = items_at(1, pairs)
    if any(indicator(item) != (",", 2) for item in items):
        return ()
    weights, values = ([arguments(item)[side] for item in items] for side in (0, 1))
    return _draw(engine, identifier, tuple(weights), make_list(values), value, rest)


@lru_cache(maxsize=1024)
def _weight(term: Term) -> Fraction:
    if (weight := evaluate_exactly(term)) < 0:
        raise InputError(f"the weight {show(term)} is negative")
    return weight


def _draw(
    engine: Engine, identifier: Term, labels: tuple[Term, ...] | None, values: Term, value: Term, rest: Term
) -> list[Solution]:
    """With no labels the weights are equal. A draw is often called again, for each of its values."""
    if (known := engine.memory.get(key := (_draw, identifier, labels, values))) is None:
        items = items_at(1, values)
        weights = (
            [Fraction(1, len(items) or 1)] * len(items) if labels is None else list(map(_weight, labels))
        )
        picks = engine.draw(identifier, items, weights) if items and any(weights) else {}
        known = engine.memory[key] = items, picks
    items, picks = known
    wanted = [position for position in picks if items[position] == value] if is_ground(value) else list(picks)
    if rest == UNREAD:
        return [Solution([(value, items[position])], picks[position]) for position in wanted]
    return [
        Solution([(value, items[position]), (rest, others)], picks[position])
        for position, others in zip(wanted, without_item(engine, values, wanted), strict=True)
    ]
