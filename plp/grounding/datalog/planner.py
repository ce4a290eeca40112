"""Which clauses can be compiled, and how each of their goals is to be solved.

A clause can be compiled for a pattern if it has no cut and, read from left to right, it binds all its
variables. A goal that is neither a call of such clauses nor a simple built-in is delegated to the resolver.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile

from plp.grounding.auxiliary import DOMAIN, GROUND, NONE, OPEN
from plp.grounding.context import Context, Site
from plp.grounding.database import Entry
from plp.grounding.datalog.branches import branches
from plp.grounding.datalog.closure import STEP, closure_of, from_common_end
from plp.grounding.datalog.fusion import Fuser, Rule
from plp.grounding.datalog.heads import Head, merged_heads
from plp.grounding.datalog.plans import (
    IDENTITY,
    MAX_OPEN_PARTS,
    ORDER,
    Clauses,
    Method,
    Pattern,
    Plan,
    Step,
    call_of,
    open_parts,
)
from plp.grounding.options import Technique
from plp.grounding.rewrite import instance_variables
from plp.language.builtins.collecting import HOLDS
from plp.language.goals import ARITHMETIC_TESTS, compared_variables, outer_variables
from plp.language.libraries import is_in_library
from plp.language.program import Clause
from plp.language.tables.memo import Memo
from plp.language.terms import (
    NOT,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    subterms,
    variables,
)
from plp.language.unification import Bindings, substitute, unify

MAX_RULES = 2_000  # for one predicate: to compile a rule takes as long as to resolve it a few times
MAX_GOALS = 100


class ClausePlanner:
    def __init__(self, context: Context, techniques: Technique) -> None:
        database = context.database
        self._database, self._own, self._redefined = database, database.own, database.redefined
        self._keeps_relevant, self._keeps = context.keeps_relevant, context.keeps
        self._techniques = techniques
        self._has_lists = not database.program.unknown_fails or "lists" in database.program.libraries
        self._added: dict[Indicator, tuple[list[Head], Site]] = {}  # the clauses of new predicates
        self._fuser = Fuser(database)
        self.fused = self._fuser.added
        self._has_many_rules = Memo[Indicator, bool](
            lambda p: len({e.clause for e in database.own[p].rules}) > MAX_RULES
        )
        self.plans = Memo(self._plans)

    def define(self, goal: Term, args: Sequence[Var], site: Site) -> Term:
        """An atom of a new predicate, with these arguments, that holds just when a goal does."""
        head = compound(self._database.new_name("goal"), args)
        self._add(indicator(head), [(head, [goal])], site)
        if self._keeps_relevant and self._database.graph.calls_uncertain(goal):
            self._database.graph.add_uncertain([indicator(head)])
        return head

    def _add(self, predicate: Indicator, rules: Sequence[Rule], site: Site) -> None:
        clauses = [
            Clause((head,), tuple(body), site.location, tuple(variables(head, *body))) for head, body in rules
        ]
        self._added[predicate] = [Head(Entry(0, clause, 0, clause.heads[0])) for clause in clauses], site

    def may_split(self, predicate: Indicator, technique: Technique) -> bool:
        """Whether a recursion may be parted from its exits. Their heads then lack the recursive rules."""
        shows_heads = self._keeps_relevant and predicate in self._own and self._own[predicate].has_choice
        return technique in self._techniques and not shows_heads

    def _plans(self, pattern: Pattern) -> list[Plan] | None:
        """A plan for each branch of each rule, or None if some rule cannot be compiled."""
        if pattern.predicate in self._added:
            heads, site = self._added[pattern.predicate]
            clauses = [(head, site) for head in heads]
        elif pattern.predicate in self._own and not self._has_many_rules[pattern.predicate]:
            heads = merged_heads(self._rules(pattern), pattern.free)
            clauses = [(head, Site(head.entry.head, head.entry.clause.location)) for head in heads]
            if clauses and all(is_in_library(site.location) for _, site in clauses):
                return None  # the resolver shows its faults at the caller's place
        else:
            return None
        plans = []
        for head, site in clauses:
            found = self._clause(head, site, pattern)
            if found is None:
                return None
            plans += found
        return plans

    def _rules(self, pattern: Pattern) -> list[Entry]:
        definition = self._own[pattern.predicate]
        has_facts = bool(definition.facts or definition.tables)
        may_rewrite = self.may_split(pattern.predicate, Technique.CLOSURES)
        closure = closure_of(definition.rules, has_facts) if may_rewrite else None
        if closure is None:
            return definition.rules
        others = [entry for entry in definition.rules if entry is not closure.entry]
        if pattern.clauses is Clauses.EXITS:
            return others
        call, inputs, _ = pattern.example()
        given = [arg in inputs for arg in arguments(call)]
        shared = from_common_end(closure, self._own) if all(given) else None
        if shared and self._binds_all(closure.entry.head):
            return [*others, shared]
        if closure.suits(given):
            return definition.rules
        fixed = closure.start if given[closure.start] or not given[closure.end] else closure.end
        is_reordered = closure.fixed is not None or fixed != closure.start
        if is_reordered and not self._binds_all(closure.entry.head):
            return definition.rules
        return [*others, closure.extending(fixed)]

    def _binds_all(self, head: Term) -> bool:
        """Whether a closure's steps need no argument. Otherwise a negation could tell which are given."""
        call = call_of(head, clauses=Clauses.EXITS)
        return call is not None and self.plans[call.pattern] is not None

    def _clause(self, head: Head, site: Site, pattern: Pattern) -> list[Plan] | None:
        entry = head.entry
        clause, (call, inputs, outputs) = entry.clause, pattern.example()
        bindings: Bindings = {}
        if not unify(call, entry.head, bindings):
            return []

        def instances(terms: Sequence[Term]) -> list[Term]:
            return [substitute(term, bindings) for term in terms]

        heads, body = instances(clause.heads), instances(clause.body)
        if "!" in subterms(*body) or any(open_parts(term) > MAX_OPEN_PARTS for term in (*heads, *body)):
            return None
        chosen = instances(instance_variables(clause)) if clause.labels else []
        own = substitute(entry.head, bindings)
        among = instances(head.variables), [tuple(instances(values)) for values in head.values]
        plan = Plan(entry, site, instances(inputs), instances(outputs), own, heads, chosen, [], among)
        plan = plan._replace(is_kept=self._keeps(pattern.predicate))
        plain, hopeful = branches(body), branches(body, on_any_condition=True)
        return (hopeful != plain and self._branches(plan, hopeful)) or self._branches(plan, plain)

    def _branches(self, plan: Plan, bodies: list[list[Term]] | None) -> list[Plan] | None:
        found = [self._fused(plan, goals) for goals in bodies or ()]
        plans = [plan._replace(steps=steps) for steps in found if steps is not None]
        return plans if plans and len(plans) == len(found) else None

    def _fused(self, plan: Plan, goals: list[Term]) -> list[Step] | None:
        """The steps of a conjunction, without the lists that it can do without."""
        steps = self._joined(plan, goals)
        if steps is None or plan.entry.clause.labels or Technique.FUSION not in self._techniques:
            return steps
        known = len(self.fused)
        if (changed := self._fuser.rewritten(goals, plan.head, variables(*plan.inputs))) is None:
            return steps
        for predicate in list(self.fused)[known:]:
            self._add(predicate, self.fused[predicate], plan.site)
        return self._fused(plan, changed) or steps

    def _joined(self, plan: Plan, goals: list[Term]) -> list[Step] | None:
        """The steps of a conjunction, reordered where they would pair each row of a table with all before."""
        steps = self._steps(plan, goals)
        if steps is None or Technique.JOINS not in self._techniques:
            return steps
        kept, bound = [step.goal for step in steps], variables(*plan.inputs)
        ordered = _without_products(kept, bound, self._is_table, _is_test)
        return steps if ordered == kept else self._steps(plan, ordered) or steps

    def _is_table(self, goal: Term) -> bool:
        definition = self._own.get(indicator(goal))
        return definition is not None and bool(definition.tables) and not definition.rules

    def _steps(self, plan: Plan, goals: list[Term]) -> list[Step] | None:
        bound, needed = set(variables(*plan.inputs)), variables(*plan.outputs, *plan.chosen)
        visible = {*needed, *outer_variables(goals)}
        steps = []
        for goal in goals:
            inputs = [variable for variable in variables(goal) if variable in bound]
            if indicator(goal) == (GROUND, 1):
                if not bound.issuperset(variables(goal)):
                    return None
                continue
            binding = [] if indicator(goal) == (NONE, 1) else [goal]
            outputs = [variable for variable in outer_variables(binding) if variable not in bound]
            if visible.intersection(variables(goal)).difference(inputs, outputs):
                return None  # a negation reads a variable that is bound only later
            if not bound.issuperset(compared_variables(goal)):
                return None
            if indicator(goal) == ("=", 2) and all(set(variables(a)) - bound for a in arguments(goal)):
                return None
            if outputs or indicator(goal)[0] not in (DOMAIN, OPEN):
                steps.append(self._step(Step(Method.DELEGATE, goal, inputs, outputs), plan.site))
            bound.update(outputs)
        bound.update(set(variables(*plan.among[0])).difference(variables(*plan.chosen)))
        return steps if bound.issuperset(needed) and len(steps) <= MAX_GOALS else None

    def _step(self, step: Step, site: Site) -> Step:
        """The step with a quicker method than the resolver, if there is one."""
        goal, predicate = step.goal, indicator(step.goal)
        args = arguments(goal)
        if predicate == (STEP, 1):
            return Step(
                Method.CALL, args[0], step.inputs, step.outputs, call_of(args[0], step.inputs, Clauses.EXITS)
            )
        if predicate in self._own:
            return step._replace(method=Method.CALL, call=call_of(step.goal, step.inputs))
        if predicate in self.fused:
            return step._replace(method=Method.CALL, call=call_of(goal, step.inputs))
        if predicate == (HOLDS, 1):
            return step._replace(method=Method.ASSUME)
        if predicate in self._redefined:
            return step
        if predicate == ("forall", 2):
            return self._negation(step, Struct(",", (args[0], Struct(NONE, args[1:]))), site)
        if predicate in ((NOT, 1), (NONE, 1)):
            return self._negation(step, args[0], site)
        if predicate == ("=", 2):
            return step._replace(method=Method.MATCH)
        if predicate == ("is", 2):
            return step._replace(method=Method.EVALUATE)
        if predicate == ("between", 3) and step.outputs in ([], [args[2]]):
            return step._replace(method=Method.COUNT) if args[2] not in variables(*args[:2]) else step
        if predicate == ("member", 2) and self._has_lists and set(variables(args[1])).issubset(step.inputs):
            return step._replace(method=Method.MEMBER)
        return step._replace(method=Method.TEST) if _is_test(goal) else step

    def _negation(self, step: Step, denied: Term, site: Site) -> Step:
        is_ground = len(variables(denied)) == len(step.inputs)
        if is_ground and _is_test(denied):
            return step._replace(method=Method.TEST)
        atom = (
            denied if is_ground and indicator(denied) in self._own else self.define(denied, step.inputs, site)
        )
        return step._replace(method=Method.NEGATE, call=call_of(atom, step.inputs))


def _is_test(goal: Term) -> bool:
    return indicator(goal) in ARITHMETIC_TESTS or indicator(goal) in IDENTITY or indicator(goal) in ORDER


def _without_products(
    goals: Sequence[Term],
    given: Sequence[Var],
    is_table: Callable[[Term], bool],
    is_test: Callable[[Term], bool],
) -> list[Term]:
    """The goals in their order, except that a table which shares no bound variable waits for one that does.

    `person(X), person(Y), knows(X,Y)` would try every pair of people. A goal passes only tables and tests,
    which mean the same however many variables are bound.
    """
    pending, bound = list(goals), set(given)
    ordered: list[Term] = []

    def is_joined(goal: Term) -> bool:
        return not variables(goal) or not bound.isdisjoint(variables(goal))

    while pending:
        position = 0
        if is_table(pending[0]) and not is_joined(pending[0]):
            movable = enumerate(takewhile(lambda goal: is_table(goal) or is_test(goal), pending))
            position = next((n for n, goal in movable if is_table(goal) and is_joined(goal)), 0)
        ordered.append(pending.pop(position))
        bound.update(outer_variables(ordered[-1:]))
    return ordered
