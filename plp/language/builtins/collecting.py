"""The built-ins that collect a goal's solutions. Each world has a list of its own."""

from collections.abc import Collection, Sequence

from compile.errors import InputError
from plp.language.builtins.folds import measure_named, possible_lists
from plp.language.builtins.registry import Engine, Found, Solution, Topic, equal
from plp.language.printing import show
from plp.language.terms import (
    NIL,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    indicator,
    make_list,
    split_list,
    variables,
)
from plp.language.unification import standard_order, variant_key

FOLD = "$fold"  # a collector, with the names of the measures that are taken of its list
ITEMS = "$items"  # as `findall`, but it lists every solution, with the literals that it is in and is out
HOLDS = "$holds"  # one of those literals. Only compiled clauses have these two goals
SORTED = "sorted"  # among those names: they are taken of the list once it is sorted, without repeats
COLLECTORS = ("findall", "all", "all_or_none")
# The predicates of plp's own that depend on their first argument, a list, only through these measures.
MEASURING: dict[Indicator, tuple[str, ...]] = {
    ("is_list", 1): (),
    ("avg", 2): ("sum", "length"),
    ("last", 2): ("last",),
    **{(name, 2): ("length",) for name in ("length", "proper_length")},
    **{(name, 2): ("sum",) for name in ("sum_list", "sumlist", "sum")},
    **{(name, 2): ("max_list",) for name in ("max_list", "max")},
    **{(name, 2): ("min_list",) for name in ("min_list", "min")},
    **{(name, 2): (name,) for name in ("max_member", "min_member")},
}

COLLECTING = Topic("all solutions")
AGGREGATE = Topic("library(aggregate)", "aggregate")


@COLLECTING.builtin("findall", "@^?")
def _findall(engine: Engine, template: Term, goal: Term, result: Term) -> list[Solution]:
    return _lists(engine, engine.solutions(template, goal, "proofs"), ["items"], result)


@COLLECTING.builtin("all_or_none", "@^?")
def _all_or_none(engine: Engine, template: Term, goal: Term, result: Term) -> list[Solution]:
    return _lists(engine, _instances(engine, template, goal), ["items"], result)


@COLLECTING.builtin("all", "@^?")
def _all(engine: Engine, template: Term, goal: Term, result: Term) -> list[Solution]:
    return _lists(engine, _instances(engine, template, goal), ["items"], result, may_be_empty=False)


@COLLECTING.builtin(FOLD, "++@^?")
def _fold(
    engine: Engine, collector: Term, wanted: Term, template: Term, goal: Term, result: Term
) -> list[Solution]:
    if type(result) is not Var:  # a list that is given must be the very list
        return [Solution(goals=[Struct(str(collector), (template, goal, result))])]
    names = [str(name) for name in split_list(wanted)[0] if name != SORTED]
    if SORTED in split_list(wanted)[0]:
        order = standard_order()
        items = sorted(engine.solutions(template, goal, "answers"), key=lambda item: order(item.term))
        engine.check_order(item.term for item in items)
    elif not any(measure_named(name).counts_repeats for name in names):
        items = list(engine.solutions(template, goal, "answers"))
    elif collector == "findall":
        items = list(engine.solutions(template, goal, "proofs"))
    else:
        items = _instances(engine, template, goal)
    return _lists(engine, items, names, result, may_be_empty=collector != "all")


@COLLECTING.builtin(ITEMS, "@^?")
def _items(engine: Engine, template: Term, goal: Term, result: Term) -> list[Solution]:
    items = [
        Struct("maybe", (term, literals[0], -literals[0])) if literals else Struct("sure", (term,))
        for term, literals in engine.solutions(template, goal, "proofs")
    ]
    return equal(result, engine.data_list(items))


def _instances(engine: Engine, template: Term, goal: Term) -> list[Found]:
    """The template once for each distinct instance of the goal."""
    found = engine.solutions(make_list([template, *variables(goal)]), goal, "answers")
    return [Found(arguments(term)[0], literals) for term, literals in found]


def _lists(
    engine: Engine, items: Sequence[Found], measures: Collection[str], result: Term, may_be_empty: bool = True
) -> list[Solution]:
    tail = split_list(result)[1]
    if tail != NIL and type(tail) is not Var:
        raise InputError(f"{show(result)} is not a list")
    lists = possible_lists(engine, items, measures if may_be_empty else [*measures, "any"], result)
    return [
        Solution([(result, found)], literals) for found, literals in lists if may_be_empty or found != NIL
    ]


@AGGREGATE.builtin("aggregate", "?@@^?")
def _aggregate(
    engine: Engine, function: Term, value: Term, group: Term, goal: Term, outcome: Term
) -> list[Solution]:
    """For each group that has a solution, the outcome is the group and `function` of its list of values."""
    groups: dict[Term, tuple[Term, list[Found]]] = {}
    for pair, literals in _instances(engine, Struct(",", (group, value)), goal):
        key, item = arguments(pair)
        groups.setdefault(variant_key(key), (key, []))[1].append(Found(item, literals))
    predicate = indicator(function)[0], len(arguments(function)) + 2
    is_known = type(function) is str and predicate in MEASURING and not engine.is_own(predicate)
    measures = ["any", *(MEASURING[predicate] if is_known else ["items"])]
    result = Var("_")
    return [
        Solution([(group, key), (outcome, Struct(",", (key, result)))], literals, [call])
        for key, items in groups.values()
        for values, literals in possible_lists(engine, items, measures, Var("_"))
        if values != NIL
        for call in [Struct("call", (function, values, result))]
    ]
