"""The lists that uncertain items can make, each with the literal under which it is the list.

The items are taken one by one, and each is in or out. Two lists that agree in every measure that will be
taken of them are merged as they grow, and one stands for both. So n items that are only counted make n + 1
lists, and not 2^n.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from compile.errors import InputError, LimitError
from plp.language.arithmetic import evaluate
from plp.language.builtins.lists import add
from plp.language.builtins.registry import Engine, Found, Literals
from plp.language.printing import show
from plp.language.terms import CONS, NIL, Struct, Term, Var, is_ground, split_list
from plp.language.unification import standard_order, unify

LOOKAHEAD = 64  # how many items ahead a whole list is searched for those that an item settles
LENGTH_UP_TO = "length<="
STEPS_PER_GROWTH = 30


class Measure(NamedTuple):
    start: Hashable
    add: Callable[[Any, Term], Hashable]
    counts_repeats: bool = True
    rank: Callable[[Term], Any] | None = None  # for an extreme: what it compares
    prefers_high: bool = False


def _number(item: Term) -> Term:
    if not is_ground(item):
        raise InputError(f"{show(item)} is not a number")
    return item


def _extreme(rank: Callable[[Term], Any], prefers_high: bool) -> Measure:
    def better(best: Term | None, item: Term) -> Term:
        return item if best is None else (max if prefers_high else min)(best, item, key=rank)

    return Measure(None, better, False, rank, prefers_high)


MEASURES = {
    "any": Measure(False, lambda _, __: True, counts_repeats=False),
    "length": Measure(0, lambda length, _: length + 1),
    "sum": Measure(0, lambda total, item: add(total, _number(item))),
    "first": Measure(None, lambda first, item: item if first is None else first),
    "last": Measure(None, lambda _, item: item),
    "max_list": _extreme(lambda item: evaluate(_number(item)), prefers_high=True),
    "min_list": _extreme(lambda item: evaluate(_number(item)), prefers_high=False),
    "max_member": _extreme(lambda item: standard_order()(item), prefers_high=True),
    "min_member": _extreme(lambda item: standard_order()(item), prefers_high=False),
    "items": Measure(NIL, lambda backwards, item: Struct(CONS, (item, backwards))),
}


def measure_named(name: str) -> Measure:
    """One of `MEASURES`, or a length that is told apart only up to a bound, such as `length<=3`."""
    if name.startswith(LENGTH_UP_TO):
        bound = int(name.removeprefix(LENGTH_UP_TO))
        return Measure(0, lambda length, _: length + (length < bound))
    return MEASURES[name]


class _Settled(NamedTuple):
    """The items that must be in and those that must be out, as bits from the next item on."""

    present: int = 0
    absent: int = 0


# These are plain tuples, since a count of n items makes n^2 / 2 of each.
_State: TypeAlias = tuple[tuple[Hashable, ...], int, int]  # the measures' values, and what is `_Settled`
_Chain: TypeAlias = "tuple[Term, _Chain] | None"  # a list from its last item back
# A list that reaches a state, its length, and the conditions under which the state is reached.
_Way: TypeAlias = tuple[_Chain, int, list[Literals]]


def possible_lists(
    engine: Engine, items: Sequence[Found], names: Collection[str], pattern: Term
) -> list[Found]:
    """One list for each joint value of the named measures. It may omit those that miss the pattern."""
    if not any(item.literals for item in items):
        return [Found(engine.data_list([item.term for item in items]), ())]
    measures = [measure_named(name) for name in names]
    items = _best_first(items, [measure_named(name) for name in names if name != "any"])
    assumed = [engine.assumptions(item.literals) for item in items]
    ways: dict[_State, _Way] = {(tuple([measure.start for measure in measures]), 0, 0): (None, 0, [()])}
    steps = 0
    for index, item in enumerate(items):
        settles = _consequences(assumed, index, LOOKAHEAD if "items" in names else 0)
        ways = _with_or_without(item, ways, settles, _grower(measures, item.term), pattern, engine)
        steps += len(ways)
        if len(ways) > engine.limit or steps > STEPS_PER_GROWTH * engine.limit:
            raise _too_many(items, "items" in names)
    found = [Found(_as_list(chain), engine.any_of(bodies)) for chain, _, bodies in ways.values()]
    engine.exclusive(literals for _, literals in found)
    return found


def _with_or_without(
    found: Found,
    ways: dict[_State, _Way],
    settles: tuple[_Settled, _Settled],
    grow: Callable[[tuple[Hashable, ...]], tuple[Hashable, ...]],
    pattern: Term,
    engine: Engine,
) -> dict[_State, _Way]:
    """The ways once one more item has been taken or left."""
    (item, literals), (expected, tail) = found, split_list(pattern)
    (present_if_in, absent_if_in), (_, absent_if_out) = settles
    following: dict[_State, _Way] = {}
    for (values, present, absent), (chain, length, bodies) in ways.items():
        reached, is_open = engine.any_of(bodies), literals and not (present | absent) & 1
        fits = unify(item, expected[length], {}) if length < len(expected) else type(tail) is Var
        taken = left = None
        if fits and not absent & 1:
            taken = grow(values), present >> 1 | present_if_in, absent >> 1 | absent_if_in
        if literals and not present & 1:
            left = values, present >> 1, absent >> 1 | absent_if_out
        if left and left == taken:  # the item makes no difference
            following.setdefault(left, (chain, length, []))[2].append(reached)
            continue
        if taken:
            body = reached + literals if is_open else reached
            following.setdefault(taken, ((item, chain), length + 1, []))[2].append(body)
        if left:
            body = (*reached, -literals[0]) if is_open else reached
            following.setdefault(left, (chain, length, []))[2].append(body)
    return following


def _grower(
    measures: Sequence[Measure], item: Term
) -> Callable[[tuple[Hashable, ...]], tuple[Hashable, ...]]:
    """From the values of the measures, to those once the item is added."""
    if len(measures) == 1:
        add_to = measures[0].add
        return lambda values: (add_to(values[0], item),)
    return lambda values: tuple([m.add(value, item) for m, value in zip(measures, values, strict=True)])


def _as_list(chain: _Chain) -> Term:
    whole: Term = NIL
    while chain:
        whole, chain = Struct(CONS, (chain[0], whole)), chain[1]
    return whole


def _best_first(items: Sequence[Found], measures: Sequence[Measure]) -> Sequence[Found]:
    """If only an extreme is wanted, then in this order the first item that is in decides it."""
    if len(measures) != 1 or (rank := measures[0].rank) is None:
        return items
    return sorted(items, key=lambda item: rank(item.term), reverse=measures[0].prefers_high)


def _consequences(
    assumed: Sequence[Mapping[Hashable, object]], index: int, lookahead: int
) -> tuple[_Settled, _Settled]:
    """What this item settles of later ones if it is in, and if it is out.

    Each settled item that is remembered may split the states, so the search stops at the first item past
    the lookahead that is not settled.
    """
    own, present, absent, absent_if_out = assumed[index], 0, 0, 0
    for distance in range(len(assumed) - index - 1 if own else 0):
        other, bit = assumed[index + 1 + distance], 1 << distance
        if other and other.items() <= own.items():
            present |= bit
        if own.items() <= other.items():
            absent_if_out |= bit
        if any(other.get(variable, value) != value for variable, value in own.items()):
            absent |= bit
        if distance >= lookahead and not (present | absent | absent_if_out) & bit:
            break
    return _Settled(present, absent), _Settled(0, absent_if_out)


def _too_many(items: Sequence[Found], is_whole: bool) -> LimitError:
    uncertain = sum(1 for item in items if item.literals)
    if is_whole:
        return LimitError(
            f"{uncertain:,} uncertain solutions make too many different lists\n"
            "A list is not built if it goes only to length, sum_list, max_list, min_list and the like.\n"
            "Use it in no other way, or raise the limit with --max-growth."
        )
    return LimitError(
        f"{uncertain:,} uncertain solutions make too many different totals\n"
        "Round the numbers to fewer values, or raise the limit with --max-growth."
    )
