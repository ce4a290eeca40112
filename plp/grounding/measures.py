"""Find the collected lists that are only measured, so that they need not be built.

In `findall(X, guest(X), L), length(L, N)` nothing but the length of L matters. The list is followed into
the predicates that it is passed to, and out of a predicate that only collects it. If every use is a known
measure, the collector becomes a fold, which keeps one list for each value of the measures.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from compile.source import Source
from plp.language.builtins.collecting import COLLECTORS, FOLD, MEASURING, SORTED
from plp.language.builtins.drawing import UNREAD
from plp.language.builtins.folds import length_between, length_bounds
from plp.language.goals import ARITHMETIC_TESTS, OUTPUT, map_goals, outer_variables
from plp.language.libraries import DRAWS
from plp.language.program import Clause
from plp.language.reader import read_clauses
from plp.language.terms import (
    CONS,
    NIL,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    make_list,
    split_sign,
    subterms,
    variables,
)
from plp.language.unification import variant_key

Uses = frozenset[str]  # the names of measures. Those that are taken after `sort` start with SORTED.

MAPLIST = ("maplist", 3)
WHOLE = frozenset({"items"})
_OF_SET = frozenset({"any", "max_list", "min_list", "max_member", "min_member"})  # repeats and order aside
_SELECTORS = ("select_uniform", "select_weighted")
_BEFORE_SORTING = {"first": "min_member", "last": "max_member"}
_BEFORE_REVERSING = {"first": "last", "last": "first"}

# The usual ways to write a sum, as `total` with the list first.
_SUMS = """
    total([], 0). total([H|T], S) :- total(T, R), S is R + H.
    total([], 0). total([H|T], S) :- total(T, R), S is H + R.
    total([], S, S). total([H|T], A, S) :- B is A + H, total(T, B, S).
    total([], S, S). total([H|T], A, S) :- B is H + A, total(T, B, S).
"""


def with_folds(clauses: Sequence[Clause]) -> Iterator[Clause]:
    flow = _Flow(clauses)
    return (
        flow.folded(c) if c.variables and any(map(_makes_list, subterms(*c.body))) else c for c in clauses
    )


def _makes_list(goal: Term) -> bool:
    return type(goal) is Struct and goal.name in (*COLLECTORS, MAPLIST[0], *_SELECTORS)


def _collects(goal: Term) -> bool:
    return type(goal) is Struct and goal.name in COLLECTORS and len(goal.args) == 3


class _Flow:
    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._clauses = clauses
        self._following: set[Var] = set()
        self._assumed: dict[tuple[Indicator, int], Uses] = {}  # of the parameters that are being followed

    def folded(self, clause: Clause) -> Clause:
        def fold(goal: Term) -> Term:
            if not _collects(goal) or indicator(goal) in self._own:
                return goal
            *collected, pattern = arguments(goal)
            if type(pattern) is Var:
                written = next(g for g in _goals(clause) if _collects(g) and arguments(g)[2] is pattern)
                result, uses = pattern, self._of_variable(pattern, clause, written, may_return=True)
            else:
                result, uses = Var("_"), WHOLE if clause.labels else self._of_pattern(pattern, clause, None)
            if (names := _measures(uses)) is None:
                return goal
            folding = Struct(FOLD, (indicator(goal)[0], make_list(names), *collected, result))
            return folding if result is pattern else Struct(",", (folding, Struct("=", (result, pattern))))

        goals = (self._without_rest(self._summed(goal, clause), clause) for goal in clause.body)
        return replace(clause, body=tuple(map_goals(goal, fold) for goal in goals))

    def _without_rest(self, goal: Term, clause: Clause) -> Term:
        """A draw that leaves out the list of the other values, if nothing reads that."""
        name, _ = predicate = indicator(goal)
        if name not in _SELECTORS or predicate not in DRAWS or predicate in self._own or clause.labels:
            return goal
        *args, rest = arguments(goal)
        return (
            Struct(name, (*args, UNREAD)) if type(rest) is Var and _occurrences(rest, clause) == 1 else goal
        )

    def _summed(self, goal: Term, clause: Clause) -> Term:
        """A `maplist` whose results are only summed, as a goal that gives the list of their sum alone."""
        if indicator(goal) != MAPLIST or MAPLIST in self._own or clause.labels:
            return goal
        results = arguments(goal)[2]
        if type(results) is not Var or self._of_variable(results, clause, goal) != {"sum"}:
            return goal
        return Struct("$apply.summed", arguments(goal))

    def _of_variable(
        self, variable: Var, clause: Clause, source: Term | None, may_return: bool = False
    ) -> Uses:
        """The uses of a list that a variable gets from one goal of a clause, or else from its head."""
        if variable in self._following:
            return WHOLE
        self._following.add(variable)
        found = [
            self._of_argument(goal, position, clause)
            for goal in _goals(clause)
            for position, arg in enumerate(arguments(goal))
            if arg is variable and (goal != source or arguments(goal).count(variable) > 1)
        ]
        if may_return and variable in arguments(clause.heads[0] if clause.heads else NIL):
            found.append(self._of_result(clause, arguments(clause.heads[0]).index(variable)))
        self._following.remove(variable)
        return _union(found) if len(found) + 1 == _occurrences(variable, clause) else WHOLE

    def _of_argument(self, goal: Term, position: int, clause: Clause) -> Uses:
        predicate, args = indicator(goal), arguments(goal)
        if predicate in self._own:
            return self._of_parameter(predicate, position)
        if predicate in OUTPUT:
            return frozenset()
        if (
            predicate[0] in ("=", "\\=", "==", "\\==")
            and len(args) == 2
            and type(args[1 - position]) is not Var
        ):
            return self._of_pattern(args[1 - position], clause, goal)
        if position == 0 and predicate == ("length", 2) and (bounds := _bounds(args[1], clause)):
            return frozenset({length_between(*bounds)})
        if position == 0 and predicate == ("reverse", 2):
            return frozenset(
                _BEFORE_REVERSING.get(use, use) for use in self._of_pattern(args[1], clause, goal)
            )
        if position == 0 and predicate in MEASURING:
            return frozenset(MEASURING[predicate])
        if position == 0 and predicate in (("sort", 2), ("msort", 2), ("list_to_set", 2)):
            inner = self._of_pattern(args[1], clause, goal)
            if predicate[0] != "list_to_set":
                inner = frozenset(_BEFORE_SORTING.get(name, name) for name in inner)
            if predicate[0] == "sort" or _unbounded(inner) <= _OF_SET | {"length", "sum"}:
                prefix = "" if predicate[0] == "msort" else SORTED
                return frozenset(prefix + name.removeprefix(SORTED) for name in {"any", *inner})
        return WHOLE

    def _of_pattern(self, pattern: Term, clause: Clause, source: Term | None) -> Uses:
        if type(pattern) is Var:
            return self._of_variable(pattern, clause, source)
        if pattern == NIL:
            return frozenset({"any"})
        if indicator(pattern) != (CONS, 2):
            return WHOLE
        first, others = arguments(pattern)
        of_others = self._of_pattern(others, clause, source)
        if type(first) is not Var or _occurrences(first, clause) > 1:
            return WHOLE if of_others else frozenset({"first"})
        if not _unbounded(of_others) <= {"any", "length"}:
            return WHOLE
        if self._assumed and of_others:  # a recursion would raise the bounds for ever
            return frozenset({"length"})
        return frozenset({"any", *map(_with_one_more, of_others)})

    def _of_parameter(self, predicate: Indicator, position: int) -> Uses:
        """The least uses that explain a predicate's clauses, if its recursive calls have them too."""
        key, clauses = (predicate, position), self._own[predicate]
        if key in self._assumed:
            return self._assumed[key]
        if any(clause.labels or clause.row for clause in clauses):
            return WHOLE  # a choice is told apart by the list itself
        if position == 0 and _is_sum(clauses, predicate):
            return frozenset({"sum"})
        self._assumed[key] = frozenset()
        patterns = [(arguments(split_sign(c.heads[0])[0])[position], c) for c in clauses]
        while not (found := _union(self._of_pattern(p, c, None) for p, c in patterns)) <= self._assumed[key]:
            self._assumed[key] |= found
        return self._assumed.pop(key)

    def _of_result(self, clause: Clause, position: int) -> Uses:
        """The uses of a list that a clause returns. Its other arguments must determine that list."""
        predicate = indicator(head := clause.heads[0])
        is_function = set(outer_variables(clause.body)) <= set(variables(head)) and not clause.labels
        if not is_function or self._own.get(predicate) != [clause] or clause.is_question:
            return WHOLE
        found = []
        for caller in (other for other in self._clauses if other.body):
            for goal in (goal for goal in _goals(caller) if indicator(goal) == predicate):
                result = arguments(goal)[position]
                if type(result) is not Var or goal != next(
                    g for g in _goals(caller) if result in arguments(g)
                ):
                    return WHOLE
                found.append(self._of_variable(result, caller, goal, may_return=True))
        return _union(found) if len(found) + 1 == self._mentions[predicate[0]] else WHOLE

    @cached_property
    def _own(self) -> dict[Indicator, list[Clause]]:
        found: dict[Indicator, list[Clause]] = {}
        for clause in self._clauses:
            for head in clause.heads:
                found.setdefault(indicator(split_sign(head)[0]), []).append(clause)
        return found

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(indicator(part)[0] for c in self._clauses for part in subterms(*c.heads, *c.body))


def _goals(clause: Clause) -> list[Term]:
    found: list[Term] = []

    def note(goal: Term) -> Term:
        found.append(goal)
        return goal

    for goal in clause.body:
        map_goals(goal, note)
    return found


def _occurrences(variable: Var, clause: Clause) -> int:
    return sum(part is variable for part in subterms(*clause.labels, *clause.heads, *clause.body))


def _bounds(length: Term, clause: Clause) -> tuple[int, int] | None:
    """If a length is only compared with integers, all below one bound are alike, and all from another on."""
    if type(length) is not Var:
        return (length, length + 1) if type(length) is int else None
    tests = (arguments(goal) for goal in _goals(clause) if indicator(goal) in ARITHMETIC_TESTS)
    limits = [other for sides in tests if length in sides for other in sides if type(other) is int]
    is_only_compared = len(limits) + 1 == _occurrences(length, clause)
    return (max(0, min(limits, default=0)), max([0, *limits]) + 1) if is_only_compared else None


def _with_one_more(length: str) -> str:
    """What must be known of a list's length, to know this of its tail's."""
    if length == "length":
        return length
    low, high = length_bounds(length) or (0, 1)
    return length_between(low + 1, high + 1)


def _unbounded(uses: Uses) -> Uses:
    return frozenset("length" if length_bounds(name) else name for name in uses)


def _union(uses: Iterable[Uses]) -> Uses:
    return frozenset().union(*uses)


def _measures(uses: Uses) -> list[str] | None:
    """The arguments of the fold that serves these uses, if there is one."""
    direct = {name for name in uses if not name.startswith(SORTED)}
    if direct == uses:
        return None if "items" in uses else sorted(uses)
    return [SORTED, *sorted({name.removeprefix(SORTED) for name in uses})] if direct <= _OF_SET else None


def _is_sum(clauses: Sequence[Clause], predicate: Indicator) -> bool:
    """Whether these clauses depend on their first argument, a list, only through its sum."""
    return len(clauses) == 2 and _shape(clauses, predicate) in _sum_shapes()


def _shape(clauses: Sequence[Clause], predicate: Indicator) -> frozenset[Term]:
    """A definition, less the order of its clauses and the names of its variables and of its predicate."""

    def anonymous(goal: Term) -> Term:
        return compound("", arguments(goal)) if indicator(goal) == predicate else goal

    return frozenset(variant_key(make_list(map(anonymous, (*c.heads, *c.body)))) for c in clauses)


@cache
def _sum_shapes() -> set[frozenset[Term]]:
    clauses = list(read_clauses(Source("<sums>", _SUMS)))
    return {
        _shape(pair, indicator(pair[0].heads[0])) for pair in zip(clauses[::2], clauses[1::2], strict=True)
    }
