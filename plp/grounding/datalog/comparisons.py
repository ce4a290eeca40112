"""What the comparisons in a body say, and the fewest that say it.

`f(A), f(B), f(C), A \\= B, A \\= C, B \\= C` holds just when it does for some A, B and C in ascending order.
That takes two comparisons, each of which can be a chain.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

from compile.graphs.components import reachable
from plp.grounding.auxiliary import BEFORE
from plp.grounding.datalog.plans import Comparison, Method, Step
from plp.language.terms import Struct, Term, Var, arguments, indicator, variables
from plp.language.unification import substitute

_ON_NUMBERS = {"<": "<", "=<": "=<", ">": ">", ">=": ">=", "=:=": "=", "=\\=": "\\="}
_ON_TERMS = {"@<": "<", "@=<": "=<", "@>": ">", "@>=": ">=", "\\=": "\\=", "\\==": "\\=", BEFORE: "<"}
_CONVERSE = {"<": ">", "=<": ">=", ">": "<", ">=": "=<", "=": "=", "\\=": "\\="}
_OPPOSITE = {"<": ">=", "=<": ">", ">": "=<", ">=": "<", "=": "\\=", "\\=": "="}


def _comparison(step: Step) -> Comparison | None:
    """The step as a comparison of its left side with its right, if it is one."""
    if step.method is not Method.TEST:
        return None
    is_negated = len(arguments(step.goal)) == 1
    test = arguments(step.goal)[0] if is_negated else step.goal
    name = indicator(test)[0]
    relation = (_ON_NUMBERS | _ON_TERMS).get(name, "=")
    left, right = arguments(test)
    return Comparison(
        left,
        _OPPOSITE[relation] if is_negated else relation,
        right,
        name in _ON_NUMBERS,
        name.startswith("@"),
    )


def _converse(comparison: Comparison) -> Comparison:
    own, relation, other, *_ = comparison
    return comparison._replace(own=other, relation=_CONVERSE[relation], other=own)


def comparisons_of(steps: Sequence[Step], inputs: Collection[Var]) -> dict[int, Comparison]:
    """By their places, the tests that compare what the steps bind with inputs that no other step reads.

    Those of order are all on one value, by which the steps' solutions can be sorted.
    """
    found: dict[int, Comparison] = {}
    order = None
    for place, step in enumerate(steps):
        for comparison in (test, _converse(test)) if (test := _comparison(step)) else ():
            own, others = variables(comparison.own), variables(comparison.other)
            if own and others and not any(v in inputs for v in own) and all(v in inputs for v in others):
                if comparison.is_order:
                    order = order or (comparison.own, comparison.is_numeric)
                if not comparison.is_order or order == (comparison.own, comparison.is_numeric):
                    found[place] = comparison
    read = {variable for place, step in enumerate(steps) if place not in found for variable in step.inputs}
    return {place: test for place, test in found.items() if not read.issuperset(variables(test.other))}


def compared_pairs(steps: Sequence[Step]) -> dict[int, Comparison]:
    """By their places, the comparisons of one variable with another, each with the lesser first."""
    return {
        place: _converse(test) if ">" in test.relation else test
        for place, step in enumerate(steps)
        if (test := _comparison(step)) and type(test.own) is type(test.other) is Var
    }


def with_fewest_comparisons(steps: list[Step], needed: Collection[Var]) -> list[Step]:
    """The steps with interchangeable variables put in order, and without the tests that others imply."""
    pairs = compared_pairs(steps)
    if ordered := _in_order(steps, pairs, needed):
        return with_fewest_comparisons(ordered, needed)
    for place in list(pairs):
        test = pairs.pop(place)
        if _is_implied(test, pairs.values()):
            return with_fewest_comparisons(steps[:place] + steps[place + 1 :], needed)
        pairs[place] = test
    return steps


def _is_implied(test: Comparison, others: Iterable[Comparison]) -> bool:
    edges = [(t.own, t.other) for t in others if t.relation == "<" and t.is_numeric == test.is_numeric]

    def is_below(low: Term, high: Term) -> bool:
        return high in reachable([low], lambda start: [end for begin, end in edges if begin is start])[1:]

    is_converse = test.relation == "\\=" and is_below(test.other, test.own)
    return is_converse or (test.relation != "=" and is_below(test.own, test.other))


def _in_order(steps: list[Step], pairs: dict[int, Comparison], needed: Collection[Var]) -> list[Step] | None:
    """The steps with one set of variables in ascending order, if they must differ and are otherwise alike."""
    unequal = {place: test for place, test in pairs.items() if test.relation == "\\="}
    apart = {frozenset([test.own, test.other]) for test in unequal.values()}
    local = [
        v for step in steps for v in step.outputs if v not in needed and any(v in pair for pair in apart)
    ]
    goals = [step.goal for place, step in enumerate(steps) if place not in unequal]

    def form(renaming: dict[Term, Term]) -> object:
        tests = {
            (frozenset(renaming.get(v, v) for v in (t.own, t.other)), t.is_numeric) for t in unequal.values()
        }
        return tests, Counter(_renamed(goal, renaming) for goal in goals)

    for first, second in combinations(local, 2):
        if {first, second} in apart and form({first: second, second: first}) == form({}):
            alike = [
                first,
                *(v for v in local if {first, v} in apart and form({first: v, v: first}) == form({})),
            ]
            return _ascending(steps, unequal, alike)
    return None


def _renamed(goal: Term, renaming: dict[Term, Term]) -> Term:
    fresh = {old: Var("_") for old in renaming if type(old) is Var}
    return substitute(substitute(goal, dict(fresh)), {new: renaming[old] for old, new in fresh.items()})


def _ascending(steps: list[Step], unequal: dict[int, Comparison], alike: list[Var]) -> list[Step]:
    """The steps with each test that two of these variables differ made one of their order."""
    changed = list(steps)
    for place, test in unequal.items():
        if len(pair := [variable for variable in alike if variable in (test.own, test.other)]) == 2:
            changed[place] = Step(
                Method.TEST, Struct("<" if test.is_numeric else BEFORE, tuple(pair)), pair, []
            )
    return changed
