"""The lists that uncertain items can make, each with the literal under which it is the list.

The items are taken one by one, and each is in or out. Two lists that agree in every measure that will be
taken of them are merged as they grow, and one stands for both. So n items that are only counted make n + 1
lists, and not 2^n.
"""

from collections import Counter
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
LENGTH_BETWEEN = "length between "
TOO_SHORT = -1  # a length that can no longer reach those that are told apart
STEPS_PER_GROWTH = 30


class Measure(NamedTuple):
    start: Hashable
    add: Callable[[Any, Term], Hashable]
    counts_repeats: bool = True
    rank: Callable[[Term], Any] | None = None  # for an extreme: what it compares
    prefers_high: bool = False
    is_final: Callable[[Any], bool] | None = None  # whether no further item can change a value
    least: int = 0  # for a length: all below this are alike


def _number(item: Term) -> Term:
    if not is_ground(item):
        raise InputError(f"{show(item)} is not a number")
    return item


def _extreme(rank: Callable[[Term], Any], prefers_high: bool) -> Measure:
    def better(best: Term | None, item: Term) -> Term:
        return item if best is None else (max if prefers_high else min)(best, item, key=rank)

    return Measure(None, better, False, rank, prefers_high)


MEASURES = {
    "any": Measure(False, lambda _, __: True, counts_repeats=False, is_final=bool),
    "length": Measure(0, lambda length, _: length + 1),
    "sum": Measure(0, lambda total, item: add(total, _number(item))),
    "first": Measure(
        None, lambda first, item: item if first is None else first, is_final=lambda v: v is not None
    ),
    "last": Measure(None, lambda _, item: item),
    "max_list": _extreme(lambda item: evaluate(_number(item)), prefers_high=True),
    "min_list": _extreme(lambda item: evaluate(_number(item)), prefers_high=False),
    "max_member": _extreme(lambda item: standard_order()(item), prefers_high=True),
    "min_member": _extreme(lambda item: standard_order()(item), prefers_high=False),
    "items": Measure(NIL, lambda backwards, item: Struct(CONS, (item, backwards))),
}


def length_between(low: int, high: int) -> str:
    """The name of a length that is the same for all below one bound, and for all from another on."""
    return f"{LENGTH_BETWEEN}{low} {high}"


def length_bounds(name: str) -> tuple[int, ...]:
    """The bounds that `length_between` was given, or none for another measure."""
    return tuple(map(int, name.split()[2:])) if name.startswith(LENGTH_BETWEEN) else ()


def measure_named(name: str) -> Measure:
    if name in MEASURES:
        return MEASURES[name]
    low, high = length_bounds(name)

    def is_final(length: int) -> bool:
        return length == TOO_SHORT or length >= high

    return Measure(0, lambda length, _: length + (not is_final(length)), is_final=is_final, least=low)


class _Settled(NamedTuple):
    """The items that must be in and those that must be out, as bits from the next item on."""

    present: int = 0
    absent: int = 0


# These are plain tuples, since a count of n items makes n^2 / 2 of each.
_State: TypeAlias = tuple[tuple[Any, ...], int, int]  # the measures' values, and what is `_Settled`
_Chain: TypeAlias = "tuple[Term, _Chain] | None"  # a list from its last item back
# A list that reaches a state, its length, and the conditions under which the state is reached.
_Way: TypeAlias = tuple[_Chain, int, list[Literals]]
_Ways: TypeAlias = dict[_State, _Way]


def possible_lists(
    engine: Engine, items: Sequence[Found], names: Collection[str], pattern: Term
) -> list[Found]:
    """One list for each joint value of the named measures. It may omit those that miss the pattern."""
    if not any(item.literals for item in items):
        return [Found(engine.data_list([item.term for item in items]), ())]
    items, measures = _best_first(items, {name: measure_named(name) for name in names})
    if _is_orderless(names, items):
        items = _rivals_together(items, engine)
    assumed, is_whole = [engine.assumptions(item.literals) for item in items], "items" in names
    ways: _Ways = {(tuple([measure.start for measure in measures]), 0, 0): (None, 0, [()])}
    finished: _Ways = {}
    start = steps = 0
    while start < len(items) and ways:
        end = start + 1 if is_whole else _end_of_rivals(assumed, start)
        if end == start + 1:
            settles = _consequences(assumed, start, LOOKAHEAD if is_whole else 0)
            grow = _grower(measures, items[start].term)
            ways = _with_or_without(items[start], ways, settles, grow, pattern, engine)
        else:
            ways = _with_one_of(items[start:end], ways, measures, engine)
        ways = _unfinished(ways, finished, measures, len(items) - end)
        start, steps = end, steps + len(ways)
        if len(ways) > engine.limit or steps > STEPS_PER_GROWTH * engine.limit:
            raise _too_many(items, is_whole)
    found = [Found(_as_list(chain), engine.any_of(bodies)) for chain, _, bodies in (finished | ways).values()]
    engine.exclusive(literals for _, literals in found)
    return found


def _unfinished(ways: _Ways, finished: _Ways, measures: Sequence[Measure], remaining: int) -> _Ways:
    """The ways that the remaining items can still change. The others join those that are finished."""
    tests = [measure.is_final for measure in measures if measure.is_final]
    if len(tests) < len(measures):
        return ways
    going_on: _Ways = {}
    for state, way in ways.items():
        pairs = zip(measures, state[0], strict=True)
        values = tuple(
            [TOO_SHORT if m.least and value + remaining < m.least else value for m, value in pairs]
        )
        if all(is_final(value) for is_final, value in zip(tests, values, strict=True)):
            finished.setdefault((values, 0, 0), (*way[:2], []))[2].extend(way[2])
        else:
            going_on[state] = way
    return going_on


def _is_orderless(names: Collection[str], items: Sequence[Found]) -> bool:
    """Whether the list is only counted or summed. In another order, floats would be rounded otherwise."""
    are_whole = all(type(item.term) is int for item in items)
    return all(
        name in ("any", "length") or length_bounds(name) or (name == "sum" and are_whole) for name in names
    )


def _rivals_together(items: Sequence[Found], engine: Engine) -> list[Found]:
    """The items, grouped by the variable that takes the most values among them."""
    assumed = [engine.assumptions(item.literals) for item in items]
    values = Counter(variable for variable, _ in {pair for own in assumed for pair in own.items()})
    groups: dict[Hashable, list[Found]] = {}
    for position, (item, own) in enumerate(zip(items, assumed, strict=True)):
        variable = max(own, key=values.__getitem__, default=None)
        groups.setdefault((variable,) if values[variable] > 1 else position, []).append(item)
    return [item for group in groups.values() for item in group]


def _end_of_rivals(assumed: Sequence[Mapping[Hashable, object]], start: int) -> int:
    """Where the items end that exclude each other by the values of one variable, as the faces of a die do."""
    taken = {variable: {value} for variable, value in assumed[start].items()}
    for end in range(start + 1, len(assumed)):
        own = assumed[end]
        taken = {v: values for v, values in taken.items() if v in own and own[v] not in values}
        if not taken:
            return end
        for variable, values in taken.items():
            values.add(own[variable])
    return len(assumed)


def _with_one_of(rivals: Sequence[Found], ways: _Ways, measures: Sequence[Measure], engine: Engine) -> _Ways:
    """The ways once one of some items that exclude each other has been taken, or none."""
    growers, cases = [_grower(measures, item.term) for item in rivals], [item.literals for item in rivals]
    none = None if engine.is_exhaustive(cases) else engine.any_of([tuple([-literal for (literal,) in cases])])
    following: _Ways = {}
    for (values, _, _), (chain, length, bodies) in ways.items():
        reached = engine.any_of(bodies)
        for (item, literals), grow in zip(rivals, growers, strict=True):
            following.setdefault((grow(values), 0, 0), ((item, chain), length + 1, []))[2].append(
                reached + literals
            )
        if none is not None:
            following.setdefault((values, 0, 0), (chain, length, []))[2].append(reached + none)
    return following


def _with_or_without(
    found: Found,
    ways: _Ways,
    settles: tuple[_Settled, _Settled],
    grow: Callable[[tuple[Hashable, ...]], tuple[Hashable, ...]],
    pattern: Term,
    engine: Engine,
) -> _Ways:
    """The ways once one more item has been taken or left."""
    (item, literals), (expected, tail) = found, split_list(pattern)
    (present_if_in, absent_if_in), (_, absent_if_out) = settles
    following: _Ways = {}
    for (values, present, absent), (chain, length, bodies) in ways.items():
        reached, is_open = engine.any_of(bodies), literals and not (present | absent) & 1
        fits = unify(item, expected[length], {}) if length < len(expected) else type(tail) is Var
        taken: _State | None = None
        left: _State | None = None
        if fits and not absent & 1:
            taken = grow(values), present >> 1 | present_if_in, absent >> 1 | absent_if_in
        if literals and not present & 1:
            left = values, present >> 1, absent >> 1 | absent_if_out
        if left is not None and left == taken:  # the item makes no difference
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


def _best_first(
    items: Sequence[Found], measures: Mapping[str, Measure]
) -> tuple[Sequence[Found], list[Measure]]:
    """If only an extreme is wanted, then in this order the first item that is in decides it."""
    wanted = [measure for name, measure in measures.items() if name != "any"]
    if len(wanted) != 1 or (rank := wanted[0].rank) is None:
        return items, list(measures.values())
    return sorted(items, key=lambda item: rank(item.term), reverse=wanted[0].prefers_high), [
        MEASURES["first"]
    ]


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
