"""The built-ins on lists, and the parts of the library that would be slow as clauses."""

from collections.abc import Callable, Iterable, Sequence
from itertools import permutations
from math import factorial

from compile.errors import InputError
from plp.language.arithmetic import compute, evaluate
from plp.language.builtins.registry import (
    Engine,
    Equations,
    Solution,
    Solve,
    Topic,
    Unbound,
    equal,
    integer_at,
    items_at,
)
from plp.language.terms import NIL, Struct, Term, Var, arguments, is_ground, make_list, split_list
from plp.language.unification import standard_order, unify

LISTS = Topic("lists")
LIBRARY = Topic("library(lists)", "lists")


@LISTS.builtin("length", "??")
def _length(engine: Engine, sequence: Term, length: Term) -> list[Solution]:
    items, tail = split_list(sequence)
    if type(tail) is not Var:
        return equal(length, len(items) if tail == NIL else len(items_at(0, sequence)))
    engine.count_terms(missing := integer_at(1, length) - len(items))
    return equal(tail, make_list(Var("_") for _ in range(missing))) if missing >= 0 else []


@LISTS.builtin("sort", "@?")
def _sort(engine: Engine, given: Term, result: Term) -> list[Solution]:
    items = sorted(dict.fromkeys(items_at(0, given)), key=standard_order())
    engine.check_order(items)
    return equal(result, engine.new_list(items))


@LISTS.relation("msort", "@?")
def _sort_with_duplicates(given: Term, result: Term) -> Equations:
    return [(result, make_list(sorted(items_at(0, given), key=standard_order())))]


@LIBRARY.builtin("member", "??")
def _member(_: Engine, item: Term, sequence: Term) -> list[Solution]:
    items, tail = split_list(sequence)
    found = [Solution([(item, other)]) for other in items]
    return found + _by_clauses("open_member", item, tail) if type(tail) is Var else found


@LIBRARY.relation("memberchk", "@@")
def _first_member(item: Term, sequence: Term) -> Equations:
    items, tail = split_list(sequence)
    if is_ground(item) and is_ground(sequence):
        return [(item, item)] if item in items else []
    for other in items:
        if unify(item, other, {}):
            return [(item, other)]
    return [(tail, make_list([item], Var("_")))] if type(tail) is Var else []


def _by_clauses(name: str, *args: Term) -> list[Solution]:
    """Leave a list whose end is open to the library's clauses."""
    return [Solution(goals=[Struct(f"$lists.{name}", args)])]


@LIBRARY.builtin("append", "???")
def _append(engine: Engine, front: Term, back: Term, whole: Term) -> Iterable[Solution]:
    items, tail = split_list(front)
    if tail == NIL:
        return equal(whole, engine.new_list(items, back))
    return _by_clauses("open_append", front, back, whole)


@LIBRARY.builtin("reverse", "??")
def _reverse(engine: Engine, sequence: Term, result: Term) -> list[Solution]:
    items, tail = split_list(sequence)
    return (
        equal(result, engine.new_list(items[::-1]))
        if tail == NIL
        else _by_clauses("reverse", sequence, NIL, result)
    )


@LIBRARY.builtin("numlist", "???")
def _numlist(engine: Engine, low: Term, high: Term, numbers: Term) -> list[Solution]:
    if type(low) is not int or type(high) is not int:
        return _by_clauses("counting", low, high, numbers)
    engine.count_terms(high - low)
    return equal(numbers, engine.data_list(range(low, high + 1))) if low <= high else []


@LIBRARY.builtin("select", "???")
def _select(engine: Engine, item: Term, sequence: Term, rest: Term) -> list[Solution]:
    items, tail = split_list(sequence)
    if tail != NIL:
        return _by_clauses("open_select", item, sequence, rest)
    wanted = [position for position, other in enumerate(items) if unify(item, other, {})]
    others = without_item(engine, sequence, wanted)
    return [Solution([(item, items[n]), (rest, left)]) for n, left in zip(wanted, others, strict=True)]


def without_item(engine: Engine, sequence: Term, positions: Sequence[int]) -> list[Term]:
    """For each position, the list without the item there. They all share the list's own end."""
    engine.count_terms(sum(positions))
    items, ends = split_list(sequence)[0], [sequence]
    for _ in items:
        ends.append(arguments(ends[-1])[1])
    return [engine.new_list(items[:position], ends[position + 1]) for position in positions]


@LIBRARY.builtin("permutation", "??")
def _permutation(engine: Engine, sequence: Term, result: Term) -> Iterable[Solution]:
    items, tail = split_list(sequence)
    if tail != NIL or type(result) is not Var:
        return _by_clauses("shuffled", sequence, result)
    engine.count_terms(factorial(len(items)))
    return (Solution([(result, make_list(order))]) for order in permutations(items))


def _at_index(first: int) -> Solve:
    def solve(_: Engine, index: Term, sequence: Term, item: Term) -> list[Solution]:
        """As in ProbLog, an index that is given may be an expression."""
        if type(index) is not Var and not is_ground(index):
            raise Unbound(0)
        wanted = index if type(index) is Var else compute(index)
        items, tail = split_list(sequence)
        if tail != NIL:
            return _by_clauses("nth", sequence, first, wanted, item)
        if type(wanted) is int:
            return equal(item, items[wanted - first]) if 0 <= wanted - first < len(items) else []
        return [Solution([(wanted, number), (item, other)]) for number, other in enumerate(items, first)]

    return solve


LIBRARY.builtin("nth0", "???")(_at_index(0))
LIBRARY.builtin("nth1", "???")(_at_index(1))


def _extreme(choose: Callable[..., Term]) -> Callable[[Term, Term], Equations]:
    def pairs(sequence: Term, best: Term) -> Equations:
        items, tail = split_list(sequence)
        if not items or tail != NIL:
            return []
        return [
            (best, choose(items[::-1], key=evaluate) if len(items) > 1 else items[0])
        ]  # the last of equals

    return pairs


LIBRARY.relation("max_list", "+?")(_extreme(max))
LIBRARY.relation("min_list", "+?")(_extreme(min))


def add(total: Term, item: Term) -> Term:
    return total + item if type(total) is int and type(item) is int else compute(Struct("+", (total, item)))


@LIBRARY.builtin("sumlist", "+?")
@LIBRARY.builtin("sum_list", "+?")
def _sum(engine: Engine, sequence: Term, total: Term) -> list[Solution]:
    items, tail = split_list(sequence)
    found: Term = 0
    for item in items:
        found = add(found, item)
    engine.count_number(found)
    return equal(total, found) if tail == NIL else []


@LIBRARY.builtin("enum_groups", "@@??")
def _groups(_: Engine, keys: Term, values: Term, key: Term, group: Term) -> list[Solution]:
    grouped: dict[Term, list[Term]] = {}
    for one, value in zip(items_at(0, keys), items_at(1, values), strict=False):
        grouped.setdefault(one, []).append(value)
    return [Solution([(key, one), (group, make_list(found))]) for one, found in grouped.items()]


@LIBRARY.builtin("enum_groups", "@??")
def _groups_of_pairs(engine: Engine, pairs: Term, key: Term, group: Term) -> list[Solution]:
    parts = list(map(arguments, items_at(0, pairs)))
    if any(len(part) < 2 for part in parts):
        raise InputError("each item must be a pair of a key and a value")
    return _groups(engine, make_list(p[0] for p in parts), make_list(p[1] for p in parts), key, group)
