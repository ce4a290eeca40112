"""Early projection: the goals that share a variable which nothing else needs become a predicate of their own.

`q :- a(X), b(X), c(Y), d(Y)` has an instance for each X and Y. As `q :- ab, cd` it has one for each X and
one for each Y. This is bucket elimination (Dechter, 1999) on one clause: the variables go one at a time,
those with the fewest neighbours first. A bucket that only compares its variable with others becomes a chain,
and a long sum is added up as its terms are found.

Each goal is still called with the same variables bound. A probabilistic clause is left alone, since it makes
a choice for each instance of all its variables.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from plp.grounding.auxiliary import PARTIAL
from plp.grounding.builder import Facts
from plp.grounding.database import Database
from plp.grounding.datalog.comparisons import compared_pairs, comparisons_of, with_fewest_comparisons
from plp.grounding.datalog.plans import Call, Comparison, Method, Pattern, Plan, Search, Step, call_of
from plp.grounding.options import Technique
from plp.language.goals import ARITHMETIC_TESTS, calls
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    make_list,
    subterms,
    variables,
)
from plp.language.unification import variant_key

FEW = 12  # instances, which are left as they are written


class _Bucket(NamedTuple):
    """Some steps of a body, and where the others go once these are one step."""

    before: list[Step]
    members: list[Step]
    after: list[Step]
    inputs: list[Var]
    outputs: list[Var]


class Projector:
    """Rewrites plans. The plans of the predicates that it makes are `added`."""

    def __init__(
        self,
        database: Database,
        only_facts: Callable[[Indicator], Facts | None],
        techniques: Technique,
        fused: Container[Indicator],
    ) -> None:
        self.added: dict[Pattern, list[Plan]] = {}
        self._database, self._only_facts, self._techniques = database, only_facts, techniques
        self._names: dict[object, str] = {}
        self._recursive: set[str] = set()  # the added predicates that lead back to their clause's head
        self._fused = fused  # any of which may

    def rewritten(self, plan: Plan) -> Plan:
        is_open = any(v not in variables(plan.head) for step in plan.steps for v in step.outputs)
        if plan.entry.clause.labels or len(plan.steps) < 2 or not is_open:
            return plan
        given = set(variables(*plan.inputs))
        current = plan._replace(
            steps=[part for step in plan.steps for part in _with_partial_sums(step, given)]
        )
        has_changed = False
        while steps := self._without_a_variable(current, has_changed):
            current, has_changed = current._replace(steps=steps), True
        return current if has_changed else plan

    def _without_a_variable(self, plan: Plan, has_changed: bool) -> list[Step] | None:
        """The steps once one more variable is out of them, if that saves anything."""
        needed, given = set(variables(plan.head)), set(variables(*plan.inputs))
        buckets = [
            _bucket(plan.steps, [step for step in plan.steps if variable in _mentions(step)], needed)
            for variable in (v for step in plan.steps for v in step.outputs if v not in needed)
        ]
        buckets.sort(key=lambda b: (len({*b.inputs, *b.outputs} - given), bool(compared_pairs(b.members))))
        may_chain = Technique.CHAINS in self._techniques
        for bucket in buckets:
            compares = may_chain and compared_pairs(bucket.members)
            if compares and (fewer := with_fewest_comparisons(plan.steps, needed)) is not plan.steps:
                return fewer
            if may_chain and (chain := self._chain(bucket, plan) or self._range(bucket, plan)):
                return [*bucket.before, *chain, *bucket.after]
            for part in _with_sources(bucket, plan.steps, given, needed), bucket:
                if self._is_worth_projecting(part, plan, has_changed):
                    return [
                        *part.before,
                        self._call(part.members, part.inputs, part.outputs, plan),
                        *part.after,
                    ]
        return None

    def _is_worth_projecting(self, bucket: _Bucket, plan: Plan, has_changed: bool) -> bool:
        """Whether several of its solutions may give one answer, and several others are joined with that."""
        others, own = bucket.before + bucket.after, {v for step in bucket.members for v in _mentions(step)}
        is_joined = not own.issuperset(variables(*plan.inputs)) or any(set(s.outputs) for s in others)
        if Technique.PROJECTION not in self._techniques or not (is_joined or (has_changed and others)):
            return False
        last = bucket.members[-1]
        is_tail_call = (
            last is plan.steps[-1] and last.outputs == plan.outputs != [] and self._is_recursive(last, plan)
        )
        if is_tail_call or not self._keeps_guards(bucket, plan):  # `tails` does more for such a call
            return False
        if len(compared_pairs(plan.steps)) > 2 and not compared_pairs(bucket.members):
            return True  # the compared variables may then prove interchangeable
        merged = self._solutions(bucket.members, {*bucket.inputs, *bucket.outputs})
        if merged == 1 or has_changed:
            return merged > 1
        is_passed_by = not own.union(*map(_mentions, others)).issuperset(variables(*plan.inputs))
        joined = inf if is_passed_by else self._solutions(others, own)
        return joined > 1 and merged * joined > FEW

    def _keeps_guards(self, bucket: _Bucket, plan: Plan) -> bool:
        """Whether each recursive call still follows all that it followed, which may be what ends it."""
        places = {id(step): n for n, step in enumerate(bucket.before + bucket.members + bucket.after)}
        order = [places[id(step)] for step in plan.steps]
        moved = (step for n, step in enumerate(plan.steps) if order[n] < max(order[: n + 1]))
        return not any(self._is_recursive(step, plan) for step in moved)

    def _is_recursive(self, step: Step, plan: Plan) -> bool:
        cycle = self._database.graph.cycle(indicator(plan.site.head))
        called = (indicator(call.goal) for call in calls([step.goal]))
        return any(p in cycle or p in self._fused or p[0] in self._recursive for p in called)

    def _chain(self, bucket: _Bucket, plan: Plan) -> list[Step] | None:
        """The bucket as a search of sorted rows, if it reads some inputs only to compare its own values."""
        tests = comparisons_of(bucket.members, bucket.inputs)
        if not tests or not self._keeps_guards(bucket, plan):
            return None
        first = [step for n, step in enumerate(bucket.members[: max(tests)]) if n not in tests]
        rest = bucket.members[max(tests) + 1 :]
        inputs = [v for v in bucket.inputs if any(v in step.inputs for step in first + rest)]
        if (
            any(self._is_recursive(step, plan) for step in first + rest)  # its rows must all be known
            or self._solutions(first, set(inputs)) <= FEW
            or self._solutions(first + rest, {*inputs, *bucket.outputs}) == 1
        ):
            return None
        comparisons = list(tests.values())
        own_steps, own = _values(comparisons, [comparison.own for comparison in comparisons])
        other_steps, others = _values(comparisons, [comparison.other for comparison in comparisons])
        wanted = dict.fromkeys([*(v for step in rest for v in step.inputs), *bucket.outputs])
        carried = [v for v in wanted if not any(v in step.outputs for step in rest)]
        rows = self._define(first + own_steps, inputs, [*own, *carried], plan)
        answers = self._define(rest, carried, bucket.outputs, plan)
        search = Search(comparisons, others, len(own) + len(carried), answers, is_lazy=bool(rest))
        read = variables(*inputs, *others)
        goal = Struct(self._database.new_name("chain"), (*read, *bucket.outputs))
        return [*other_steps, Step(Method.SEARCH, goal, read, bucket.outputs, rows, search)]

    def _range(self, bucket: _Bucket, plan: Plan) -> list[Step] | None:
        """Likewise if it starts with `between`, and reads an input only as one end of that."""
        count, *rest = bucket.members
        if count.method is not Method.COUNT or not rest or count.outputs[0] in bucket.outputs:
            return None
        ends, inputs = (
            arguments(count.goal)[:2],
            [v for v in bucket.inputs if any(v in s.inputs for s in rest)],
        )
        is_anchored = sorted(type(end) is Var and end not in inputs for end in ends) == [False, True]
        if not is_anchored or set(variables(*ends)) - set(inputs) - set(ends):
            return None
        if any(self._is_recursive(step, plan) for step in rest) or not self._keeps_guards(bucket, plan):
            return None
        goal = Struct(self._database.new_name("chain"), (*ends, *inputs, *bucket.outputs))
        call = self._define(rest, inputs + count.outputs, bucket.outputs, plan)
        return [Step(Method.RANGE, goal, bucket.inputs, bucket.outputs, call)]

    def _call(self, steps: list[Step], inputs: list[Var], outputs: list[Var], plan: Plan) -> Step:
        call = self._define(steps, inputs, outputs, plan)
        goal = compound(call.pattern.predicate[0], [*inputs, *outputs])
        return Step(Method.CALL, goal, inputs, outputs, call._replace(outputs=outputs))

    def _define(self, steps: list[Step], inputs: list[Var], outputs: Sequence[Term], plan: Plan) -> Call:
        """The call of a predicate that has these steps. Like parts of one clause share a predicate."""
        form = variant_key(make_list([make_list(inputs), make_list(outputs), *(step.goal for step in steps)]))
        key = (
            form,
            plan.site.location,
            plan.is_kept,
            *(step.call and step.call.pattern.clauses for step in steps),
        )
        name = self._names.setdefault(key, self._database.new_name("part"))
        call = call_of(compound(name, [*inputs, *(Var("_") for _ in outputs)]), inputs)
        assert call
        head = compound(name, [*inputs, *outputs])
        part = plan._replace(inputs=list(inputs), outputs=list(outputs), head=head, heads=[head], steps=steps)
        self.added.setdefault(call.pattern, [part])
        if any(self._is_recursive(step, plan) for step in steps):
            self._recursive.add(name)
        return call

    def _solutions(self, steps: Sequence[Step], known: set[Var]) -> float:
        """At most how many solutions some steps have once these variables are bound, counted past `FEW`."""
        found, known = 1.0, set(known)
        while found <= FEW and (pending := [step for step in steps if not known.issuperset(_mentions(step))]):
            widths = [self._width(step, known) for step in pending]
            found *= min(widths)
            known.update(_mentions(pending[widths.index(min(widths))]))
        return found

    def _width(self, step: Step, known: set[Var]) -> float:
        """Likewise for one step."""
        args = arguments(step.goal)
        if step.method is Method.MATCH and any(known.issuperset(variables(side)) for side in args):
            return 1
        if step.method is Method.EVALUATE:
            unknown = [part for part in subterms(args[1]) if type(part) is Var and part not in known]
            is_solvable = len(unknown) == 1 and known.issuperset(variables(args[0])) and _is_linear(args[1])
            return 1 if not unknown or is_solvable else inf
        if step.method is Method.CALL and (facts := self._only_facts(indicator(step.goal))):
            index = facts.index(tuple(n for n, arg in enumerate(args) if known.issuperset(variables(arg))))
            return 1 if len(index) == len(facts.rows) else max(map(len, index.values()))
        return inf


def _mentions(step: Step) -> list[Var]:
    return step.inputs + step.outputs


def _is_linear(expression: Term) -> bool:
    return all(part.name in ("+", "-", "*") for part in subterms(expression) if type(part) is Struct)


def _bucket(steps: list[Step], wanted: Iterable[Step], needed: Collection[Var]) -> _Bucket:
    """These steps, with any between them that read what they bind."""
    chosen = set(map(id, wanted))
    first, *_, last = [n for n, step in enumerate(steps) if id(step) in chosen] * 2
    members: list[Step] = []
    between: list[Step] = []
    bound: list[Var] = []
    for step in steps[first : last + 1]:
        is_member = id(step) in chosen or any(variable in bound for variable in step.inputs)
        (members if is_member else between).append(step)
        bound += step.outputs if is_member else []
    inputs = list(dict.fromkeys(v for step in members for v in step.inputs if v not in bound))
    early = _sources_and_tests(between, inputs)
    after = [step for step in between if id(step) not in early] + steps[last + 1 :]
    outputs = [v for v in bound if v in needed or any(v in step.inputs for step in after)]
    return _Bucket(
        steps[:first] + [step for step in between if id(step) in early], members, after, inputs, outputs
    )


def _sources_and_tests(steps: list[Step], inputs: Iterable[Var]) -> set[int]:
    """The ids of the steps that these inputs come from, and of the tests that need no other step."""
    wanted, early = set(inputs), set()
    for step in reversed(steps):
        if wanted.intersection(step.outputs):
            early.add(id(step))
            wanted.update(step.inputs)
    late = {variable for step in steps if id(step) not in early for variable in step.outputs}
    return early | {id(step) for step in steps if not step.outputs and late.isdisjoint(step.inputs)}


def _with_sources(bucket: _Bucket, steps: list[Step], given: set[Var], needed: set[Var]) -> _Bucket:
    """The bucket with the steps that bind variables for it alone, as both dice do for their sum."""
    known = given.union(*map(_mentions, bucket.members))
    elsewhere = needed.union(*(step.inputs for step in bucket.before + bucket.after))
    sources = [
        step
        for step in bucket.before
        if step.outputs and elsewhere.isdisjoint(step.outputs) and known.issuperset(_mentions(step))
    ]
    return _bucket(steps, sources + bucket.members, needed) if sources else bucket


def _partial(expression: Term) -> Step:
    """A step that gives an expression's value if integers will do, and otherwise the expression itself."""
    value = Var("_")
    return Step(Method.EVALUATE, Struct(PARTIAL, (value, expression)), variables(expression), [value])


def _values(comparisons: Sequence[Comparison], sides: Sequence[Term]) -> tuple[list[Step], list[Term]]:
    """Steps that work out those sides of some comparisons that are expressions, and a term for each side."""
    steps = {
        n: _partial(side) for n, side in enumerate(sides) if comparisons[n].is_numeric and arguments(side)
    }
    return list(steps.values()), [steps[n].outputs[0] if n in steps else side for n, side in enumerate(sides)]


def _with_partial_sums(step: Step, given: set[Var]) -> Iterator[Step]:
    """`S is A+B+C` as a step for `A+B` and one for the rest, so that A and B can go before C comes."""
    is_arithmetic = step.method is Method.EVALUATE or (
        step.method is Method.TEST and indicator(step.goal) in ARITHMETIC_TESTS
    )
    total = len(set(step.inputs) - given)
    if not is_arithmetic or total < 3:
        yield step
        return
    partials: list[Step] = []

    def split(term: Term) -> Term:
        if type(term) is not Struct or term.ground:
            return term
        inner = Struct(term.name, tuple(map(split, term.args)))
        if len(set(variables(inner)) - given) < 2 or len(set(variables(term)) - given) == total:
            return inner
        partials.append(_partial(inner))
        return partials[-1].outputs[0]

    left, right = arguments(step.goal)
    goal = Struct(
        indicator(step.goal)[0], (left if step.method is Method.EVALUATE else split(left), split(right))
    )
    yield from partials
    yield step._replace(goal=goal, inputs=[v for v in variables(goal) if v not in step.outputs])
