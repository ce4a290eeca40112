"""Compiles the patterns that a goal reaches, from the bottom up, and answers the goal."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import Any

from compile.graphs.components import strong_components
from plp.grounding.builder import Builder, Facts
from plp.grounding.context import Site
from plp.grounding.database import MAX_UNINDEXED
from plp.grounding.datalog.planner import ClausePlanner
from plp.grounding.datalog.plans import Call, Clauses, Method, Pattern, Plan, Step, call_of
from plp.grounding.datalog.projection import Projector
from plp.grounding.datalog.tables import Agenda, NeedsResolver, Table, Tables, packed, unpacked
from plp.grounding.datalog.tails import Forward, forward_plans
from plp.grounding.datalog.writer import Environment, write_facts, write_plan
from plp.grounding.options import Technique
from plp.grounding.topdown.resolver import Resolver
from plp.language.tables.facts import Row
from plp.language.tables.memo import Memo
from plp.language.terms import NOT, Indicator, Struct, Term, Var, arguments, compound, indicator, is_ground

MAX_PATTERNS = 5_000  # further calls are delegated, since each pattern costs a millisecond to compile


class Compiler:
    def __init__(self, resolver: Resolver, builder: Builder, techniques: Technique) -> None:
        self._database = database = resolver.context.database
        # Whether it has let a body go on past a literal that may turn out false in every world. Then an
        # error, or a recursion without end, may lie where the resolver would never come.
        self.has_guessed = False
        self._own, self._resolver, self._builder = database.own, resolver, builder
        self._planner = ClausePlanner(resolver.context, techniques)
        self._plans: dict[Pattern, list[Plan]] = {}
        self._tables: dict[Pattern, Tables] = {}
        self._ground = Memo(self._compiled_for_ground)
        self._structures = Memo[Any, Term](lambda parts: Struct(parts[0], parts[1:]))  # in the answers
        self._facts = cache(lambda p: builder.facts(database.own[p]) if p in database.own else [])
        self._keeps = resolver.context.keeps
        self._environment = Environment(
            builder, resolver, resolver.context.growth, self._tables, self._only_facts, []
        )
        self._projector = Projector(database, self._only_facts, techniques, self._planner.fused)
        self._forward: dict[Pattern, list[Plan]] = {}  # the plans that `tails` has added
        # The components that may be calling the resolver, or may leave undecided what it would decide.
        self._unaskable: set[Agenda] = set()
        resolver.ask_first(self._truth)

    def literals(self, predicate: Indicator, rows: Sequence[Row]) -> list[int | None] | None:
        """The literals of ground atoms, with None for each that cannot hold. None if it cannot say."""
        tables = self._ground[predicate]
        return None if tables is None else [tables[packed(row)].get(()) for row in rows]

    def answers(self, goal: Term) -> Sequence[tuple[Row, int]] | None:
        """The arguments of each instance of an atom that may hold, and its literal. None if it cannot say."""
        args = arguments(goal)
        call = call_of(goal)
        if (tables := self._compiled(call)) is None or call is None:
            return None
        return list(_instances(args, call.outputs, tables[packed(call.inputs)], self._structures.__getitem__))

    def solutions(self, goal: Term, outputs: Sequence[Var], site: Site) -> Sequence[tuple[Row, int]] | None:
        """The values of some variables for which a goal may hold. None unless it finds exactly those."""
        call = call_of(self._planner.define(goal, outputs, site))
        if (tables := self._compiled(call)) is None or call is None or self.has_guessed:
            return None
        return [
            (unpacked(key, len(outputs)), literal) for key, literal in tables[packed(call.inputs)].items()
        ]

    @property
    def suspects(self) -> Technique:
        """The techniques that may have led it to a goal that the written clauses never reach."""
        if self._planner.fused or self._projector.added:
            return Technique.FUSION if self._planner.fused else Technique.PROJECTION | Technique.CHAINS
        return Technique.COMPILING if self.has_guessed else Technique(0)

    def finish(self) -> None:
        """Add the last rules. Free the tables: they refer to each other, and the collector may be paused."""
        for chain in self._environment.chains:
            chain.finish()
        for tables in self._tables.values():
            for clause in tables.clauses:
                clause.__globals__.clear()
            tables.clear()
        self._facts.cache_clear()
        self._environment.growth.release()

    def _truth(self, atom: Term) -> bool | int | None:
        """As the resolver's own, or None if that must find it."""
        tables = self._ground[indicator(atom)]
        if tables is None or tables.agenda in self._unaskable:
            return None
        literal = tables[packed(arguments(atom))].get(())
        return literal is not None and (literal or True)

    def _compiled(self, call: Call | None) -> Tables | None:
        if call is None or not self._takes(call):
            return None
        if call.pattern not in self._tables:
            self._reach(call.pattern)
        return self._tables[call.pattern]

    def _compiled_for_ground(self, predicate: Indicator) -> Tables | None:
        name, arity = predicate
        inputs = [Var("_") for _ in range(arity)]
        return self._compiled(call_of(compound(name, inputs), inputs))

    def _reach(self, pattern: Pattern) -> None:
        for component in strong_components([pattern], self._new_callees):
            self._compile(component)

    def _takes(self, call: Call) -> bool:
        has_room = len(self._plans) < MAX_PATTERNS or call.pattern in self._plans
        return has_room and self._planner.plans[call.pattern] is not None

    def _new_callees(self, pattern: Pattern) -> list[Pattern]:
        plans = self._projector.added.get(pattern, self._forward.get(pattern))
        self._plans[pattern] = (
            plans
            if plans is not None
            else [
                self._projector.rewritten(plan._replace(steps=list(map(self._feasible, plan.steps))))
                for plan in self._planner.plans[pattern] or ()
            ]
        )
        return [callee for callee in self._callees(pattern) if callee not in self._tables]

    def _feasible(self, step: Step) -> Step:
        if step.method in (Method.CALL, Method.NEGATE) and not (step.call and self._takes(step.call)):
            if indicator(step.goal) in self._planner.fused:
                raise NeedsResolver  # which knows only the clauses that are written
            return step._replace(method=Method.DELEGATE, call=None)
        return step

    def _steps(self, pattern: Pattern) -> Iterator[Step]:
        return (step for plan in self._plans[pattern] for step in plan.steps)

    def _callees(self, pattern: Pattern) -> list[Pattern]:
        """The patterns whose tables a pattern's clauses read. They loop over plain facts directly."""
        return [callee for step in self._steps(pattern) if not self._scanned(step) for callee in step.callees]

    def _scanned(self, step: Step) -> Facts | None:
        return self._only_facts(indicator(step.goal)) if step.method is Method.CALL else None

    def _only_facts(self, predicate: Indicator) -> Facts | None:
        facts = self._facts(predicate)
        return facts[0] if len(facts) == 1 and not self._own[predicate].rules else None

    def _compile(self, component: list[Pattern]) -> None:
        steps = [step for pattern in component for step in self._steps(pattern)]
        members = set(component)
        within = [step for step in steps if step.call and step.call.pattern in members]
        negates_itself = any(step.method is Method.NEGATE for step in within)
        is_certain = not negates_itself and all(map(self._has_no_choice, component))
        is_certain = is_certain and all(map(self._is_certain, steps))
        self.has_guessed |= negates_itself
        agenda = Agenda(self._builder, self._environment.growth)
        below = (self._tables[p].agenda for step in steps for p in step.callees if p in self._tables)
        delegates = any(step.method is Method.DELEGATE for step in steps)
        if delegates or negates_itself or not self._unaskable.isdisjoint(below):
            self._unaskable.add(agenda)
        self._tables.update((pattern, Tables(agenda, bool(within), is_certain)) for pattern in component)
        for pattern in component:
            self._write(pattern)
        if (
            len(component) == 1
            and within
            and self._planner.may_split(component[0].predicate, Technique.TAILS)
        ):
            self._add_shortcut(component[0])

    def _add_shortcut(self, pattern: Pattern) -> None:
        added = forward_plans(pattern, self._plans[pattern], self._database.new_name("reached"))
        if added and pattern.clauses is Clauses.ALL and len(self._plans) + len(added) < MAX_PATTERNS:
            self._forward.update(added)
            self._reach(next(iter(added)))
            self._tables[pattern].shortcut = Forward(*map(self._tables.__getitem__, added))

    def _has_no_choice(self, pattern: Pattern) -> bool:
        has_label = any(plan.entry.clause.labels for plan in self._plans[pattern])
        has_chance = not all(facts.is_certain for facts in self._facts(pattern.predicate))
        return not (has_label or has_chance or self._keeps(pattern.predicate))

    def _is_certain(self, step: Step) -> bool:
        """Whether a step is the same in every world, if the component that is being compiled is."""
        if facts := self._scanned(step):
            return facts.is_certain
        known = (self._tables[callee] for callee in step.callees if callee in self._tables)
        return step.method not in (Method.DELEGATE, Method.ASSUME) and all(
            tables.is_certain for tables in known
        )

    def _write(self, pattern: Pattern) -> None:
        tables, plans, (name, arity) = self._tables[pattern], self._plans[pattern], pattern.predicate
        for facts in self._facts(pattern.predicate) if pattern.clauses is not Clauses.FORWARD else ():
            site = Site(pattern.shape, facts.location)
            tables.clauses.append(write_facts(facts, pattern, self._environment, site))
        # Atoms of their own keep the exits out of the recursion's cycles. But a choice is known by its head.
        if pattern.clauses is Clauses.EXITS and not any(plan.entry.clause.labels for plan in plans):
            name = self._database.new_name("exit")
        is_part = pattern in self._projector.added
        atoms = defaultdict(self._builder.new_intermediate) if is_part else self._builder.atoms((name, arity))
        for plan in plans:
            tables.clauses.append(write_plan(plan, pattern, self._environment, atoms))
            self._warn_of_negations(plan)
            callees = (self._tables.get(step.call.pattern) for step in plan.steps if step.call)
            if any(callee is not None and callee.agenda is tables.agenda for callee in callees):
                tables.agenda.blamed = plan.site
        if len(plans) > MAX_UNINDEXED and (inputs := pattern.example()[1]):
            tables.index([inputs] * (len(tables.clauses) - len(plans)) + [plan.inputs for plan in plans])

    def _warn_of_negations(self, plan: Plan) -> None:
        for step in plan.steps:
            if step.method is Method.NEGATE and indicator(step.goal) == (NOT, 1):
                self._resolver.context.check_negation(step.goal, plan.site, dict.fromkeys(step.inputs, ""))


def _instances(
    args: Row, outputs: list[Var], table: Table, structure: Callable[[Any], Term]
) -> Iterator[tuple[Row, int]]:
    """A goal's arguments with each answer's values for the outputs, and that answer's literal."""
    if list(args) == outputs:
        return zip(zip(table) if len(args) == 1 else table, table.values(), strict=True)
    columns = dict(zip(outputs, [table] if len(outputs) == 1 else zip(*table, strict=True), strict=False))

    def column(arg: Term) -> Iterator[Term]:
        if type(arg) is Var:
            return iter(columns[arg])
        if is_ground(arg):
            return repeat(arg, len(table))
        return map(structure, zip(repeat(indicator(arg)[0]), *map(column, arguments(arg))))

    return zip(zip(*map(column, args), strict=True), table.values(), strict=True) if table else iter(())
