"""Tabled top-down resolution.

Each distinct call is solved once, by a depth-first search through its clauses. Calls that depend on each
other are completed together, so a negation is decided as soon as its goal is complete, and stays in the
ground program if it is uncertain or on a cycle.

`findall` and `once` count proofs, in Prolog's order. Where a call has several proofs of one answer, they
get a second table of it that keeps those apart.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from compile.errors import InputError, LimitError
from plp.grounding.builder import Builder
from plp.grounding.context import Context, Goals, Site, push
from plp.grounding.database import Entry
from plp.grounding.growth import Growth
from plp.grounding.topdown.draws import Draws
from plp.grounding.topdown.engine import Engine
from plp.grounding.topdown.tables import Answer, Condition, Derivation, Job, Rules, Suspended, Table
from plp.grounding.topdown.unbound import instance_values, no_goal
from plp.language.builtins.registry import Builtin, Counting, Equations, Found
from plp.language.libraries import is_in_library
from plp.language.printing import show_indicator
from plp.language.terms import Term, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, rename, substitute, unify, unify_all, variant_key, walk

PROOFS_PER_GROWTH = 2
DERIVATIONS_PER_CHECK = 4096
STEPS_PER_DERIVATION = 25  # the steps of a compiled clause that take as long

# As a built-in's `Solution`, but its conditions may be answers of open tables.
Way: TypeAlias = tuple[Equations, tuple[Condition, ...], Sequence[Term]]


class _Agenda:
    """The order of the work. Tables that depend on each other are completed together.

    `job_of` gives the work of a new table, and `complete` is given each group once it has none left.
    """

    def __init__(self, job_of: Callable[[Table], Job], complete: Callable[[list[Table]], None]) -> None:
        self.jobs: list[Job] = []  # a stack, which stands in for Python's own
        self._job_of, self._complete = job_of, complete
        self._open: list[Table] = []
        # Runs of open tables that depend on each other: where each starts in `_open` and in `jobs`.
        self._groups: list[tuple[int, int]] = []

    def run(self, table: Table) -> None:
        """Complete a new table, and all that it needs."""
        jobs, groups = self.jobs, self._groups
        self._start(table)
        while groups:
            if len(jobs) == groups[-1][1]:
                first = groups.pop()[0]
                self._complete(self._open[first:])
                del self._open[first:]
            elif (needed := next(job := jobs.pop(), None)) is not None:
                jobs.append(job)
                if isinstance(needed, Table):
                    self._start(needed)
                else:
                    jobs.append(needed)

    def depend_on(self, table: Table) -> None:
        """The running table needs an open one, which needs it in turn. Those between them join the group."""
        table.cyclic = table.repeats = True
        while self._groups[-1][0] > table.depth:
            self._groups.pop()

    def _start(self, table: Table) -> None:
        table.depth = len(self._open)
        self._groups.append((table.depth, len(self.jobs)))
        self._open.append(table)
        self.jobs.append(self._job_of(table))


class Proving(NamedTuple):
    """A clause of a table, or the table's goal, on its way to answers."""

    table: Table
    entry: Entry | None
    site: Site


class _Deriver:
    """Enters a proof's answer in its table, within the limits on growth."""

    def __init__(self, builder: Builder, growth: Growth, agenda: _Agenda) -> None:
        self.proofs = 0  # that are kept apart for the goal that is being collected
        self._builder, self._growth, self._agenda = builder, growth, agenda

    def derive(self, proving: Proving, bindings: Bindings, conditions: tuple[Condition, ...]) -> Answer:
        """The answer of a finished proof. If it is new, the clauses that wait for its table are resumed."""
        table, entry, site = proving
        answer, is_new = table.add(substitute(table.call, bindings))
        if entry and (clause := entry.clause).labels:
            values = instance_values(self._builder.variables(clause), clause, bindings, site.location)
            choice = self._builder.choice(clause, values, site.location)
            table.derivations.append(Derivation(answer, conditions, site.location, choice, entry.position))
        elif conditions or table.is_kept:
            table.derivations.append(Derivation(answer, conditions, site.location))
        else:
            answer.certain = True
        if table.cyclic:
            self._count_work(table, site)
        if is_new:
            self._growth.built(answer.term, site.location)
            if table.consumers:
                self._agenda.jobs += [resume(answer) for resume in table.consumers]
            if entry and table.counting != "answers":
                self._count_proof(table)
        return answer

    def _count_work(self, table: Table, site: Site) -> None:
        """A recursion that still makes new terms may never end, however few it has made so far."""
        table.work += 1
        if not table.work % DERIVATIONS_PER_CHECK and self._growth.made > table.made:
            table.made = self._growth.made
            self._growth.check_work(STEPS_PER_DERIVATION * table.work, site.head, site.location)

    def _count_proof(self, table: Table) -> None:
        self.proofs += 1
        if self.proofs > PROOFS_PER_GROWTH * self._growth.limit:
            raise LimitError(
                f"{show_indicator(indicator(table.call))} has too many proofs to list\n"
                "Use all/3, which counts each answer once, or raise the limit with --max-growth.",
                table.site.location,
            )


class Resolver:
    """One that keeps the rules of certain atoms leaves the collecting of lists to a `pruning` one."""

    def __init__(
        self,
        context: Context,
        builder: Builder,
        pruning: "Resolver | None" = None,
        draws: Draws | None = None,
    ) -> None:
        self.context = context
        self._builder = builder
        self._rules = Rules(builder, keeps_all=context.keeps_relevant)
        self.draws: Draws = pruning.draws if pruning else draws or Draws(builder)
        self._engine = Engine(context, self._rules, self.draws, pruning.collect if pruning else None)
        self._meaning = self._engine.predicates.meaning
        self._agenda = _Agenda(self._job_of, self._rules.complete)
        self._deriver = _Deriver(builder, context.growth, self._agenda)
        self._derive = self._deriver.derive

    def solve(self, goal: Term, outputs: Sequence[Term], site: Site, counting: Counting = "answers") -> Table:
        """The complete table of a goal. Each answer's arguments are the values of the outputs."""
        try:
            return self._engine.goal_table(goal, outputs, site, counting)
        except Suspended as suspended:
            self._agenda.run(suspended.table)
            return suspended.table

    def ask_first(self, compiled: Callable[[Term], bool | int | None]) -> None:
        """Let compiled clauses decide the ground atoms of negations and conditions, where they can."""
        self._engine.compiled = compiled

    def collect(self, template: Term, goal: Term, site: Site, counting: Counting) -> list[Found]:
        return self.solve(goal, [template], site, counting).found()

    def compute(self, goal: Term, bindings: Bindings, site: Site) -> list[Bindings]:
        """The further bindings for each solution of a built-in that calls no goal. It needs no table."""
        builtin = self._meaning(indicator(goal), site)
        assert isinstance(builtin, Builtin)
        found = []
        for solution in self._engine.run(builtin, goal, site, None, bindings):
            new: Bindings = {}
            if all(unify(left, right, new) for left, right in solution.equations):
                found.append(new)
        return found

    def _job_of(self, table: Table) -> Job:
        if self.context.keeps_relevant:
            goal = table.call if table.goal is None else table.goal
            table.is_kept = self.context.database.graph.calls_uncertain(goal)
        if table.goal is None:
            return self._resolve(table, table.call)
        if table.counting != "answers":
            self._deriver.proofs = 0
        return self._search(Proving(table, None, table.site), (table.goal, None), {}, ())

    def _resolve(self, table: Table, call: Term) -> Job:
        """Try each clause on the table's call, or on a tail call that the table has absorbed."""
        caller = table.site
        self.context.growth.built(call, caller.location)
        candidates = self._meaning(indicator(call), caller)
        assert not isinstance(candidates, Builtin)
        args = arguments(call)
        for entry in candidates(call):
            bindings: Bindings = {}
            if not unify_all(args, arguments(entry.head), bindings):
                continue
            clause = entry.clause
            in_library = is_in_library(clause.location)
            proving = Proving(
                table, entry, Site(call, caller.location if in_library else clause.location, in_library)
            )
            if clause.body:
                yield from self._search(proving, push(clause.body, None), bindings, ())
            else:
                self._derive(proving, bindings, ())
        if table.absorbed:
            table.absorbed[call] = True

    def _search(
        self, proving: Proving, goals: Goals, bindings: Bindings, conditions: tuple[Condition, ...]
    ) -> Job:
        """Derive an answer for each way in which the goals succeed. The bindings are their own trail."""
        table, entry, site = proving
        choices: list[tuple[int, Iterator[Way], Goals, tuple[Condition, ...]]] = []
        while True:
            if goals is None:
                answer = self._derive(proving, bindings, conditions)
                if answer.certain and entry is None and table.counting == "first":
                    return
            else:
                written, later = goals
                predicate = indicator(goal := walk(written, bindings))
                if predicate[1] < 0:
                    raise no_goal(written, goal, site)
                steps: Iterable[Way]
                if isinstance(meaning := self._meaning(predicate, site), Builtin):
                    while isinstance(found := self._run(meaning, goal, proving, later, bindings), Table):
                        yield found
                    steps = found
                else:
                    steps = yield from self._call(
                        substitute(goal, bindings), proving, later, bindings, conditions
                    )
                choices.append((len(bindings), iter(steps), later, conditions))
            while choices:
                mark, alternatives, later, conditions = choices[-1]
                while len(bindings) > mark:
                    bindings.popitem()
                if (step := next(alternatives, None)) is None:
                    choices.pop()
                    continue
                for left, right in step[0]:
                    if not unify(left, right, bindings):
                        break
                else:
                    conditions += step[1]
                    goals = push(step[2], later) if step[2] else later
                    break
            else:
                return

    def _run(
        self, builtin: Builtin, goal: Term, proving: Proving, later: Goals, bindings: Bindings
    ) -> Iterable[Way] | Table:
        """The solutions of a built-in, or the table that it needs first."""
        engine, table = self._engine, proving.table
        try:
            solutions = engine.run(builtin, goal, proving.site, later, bindings)
        except Suspended as suspended:
            return suspended.table
        except InputError:
            if not self.context.forgives:
                raise
            return ()
        if engine.open_table_read:
            self._agenda.depend_on(engine.open_table_read)
            engine.open_table_read = None
        if engine.inspected and not table.impure:
            self._note_inspection(engine.inspected, table, bindings)
        return solutions

    def _call(
        self,
        goal: Term,
        proving: Proving,
        later: Goals,
        bindings: Bindings,
        conditions: tuple[Condition, ...],
    ) -> Generator["Table | Job", None, Iterable[Way]]:
        """A step for each answer that a call has so far. If more can come, they will resume the clause."""
        table, _, site = proving
        key, tables = variant_key(goal), self._engine.tables["answers"]
        if (callee := tables.get(key)) is None:
            if later is None and not conditions and self._can_absorb(proving, goal, bindings):
                yield from self._absorb(table, key)
                return ()
            callee = tables[key] = Table(key, site)
            yield callee
        if callee.repeats and table.counting != "answers" and (table.counting == "proofs" or goal is not key):
            callee = yield from self._with_each_proof(callee, table, site)
        table.repeats |= callee.repeats
        if callee.impure:
            self._note_inspection([goal], table, bindings)
        unknown = [(place, arg) for place, arg in enumerate(arguments(goal)) if not is_ground(arg)]
        if callee.complete:
            return (self._way(goal, answer, unknown) for answer in callee.answers.values())
        self._agenda.depend_on(callee)
        saved = dict(bindings)
        callee.consumers.append(
            lambda new: self._resume(proving, self._way(goal, new, unknown), later, saved, conditions)
        )
        return [self._way(goal, answer, unknown) for answer in callee.answers.values()]

    def _way(self, goal: Term, answer: Answer, unknown: Sequence[tuple[int, Term]]) -> Way:
        values = arguments(rename(answer.term))
        conditions = () if answer.certain else (answer.atom or answer,)
        return [(arg, values[place]) for place, arg in unknown], conditions, ()

    def _resume(
        self, proving: Proving, step: Way, goals: Goals, saved: Bindings, conditions: tuple[Condition, ...]
    ) -> Job:
        bindings = dict(saved)
        for left, right in step[0]:
            unify(left, right, bindings)
        return self._search(proving, goals, bindings, conditions + step[1])

    def _with_each_proof(self, callee: Table, table: Table, site: Site) -> Generator[Table, None, Table]:
        """The second table of a call whose answers repeat."""
        if callee.cyclic or not callee.complete:
            self.context.monitor.warn(
                f"{show_indicator(indicator(callee.call))} is on a cycle, so its proofs have no end\n"
                "Each of its answers counts once, in the order that they are found. ProbLog may repeat some.",
                site.location,
            )
            return callee
        tables = self._engine.tables[table.counting]
        if callee.call not in tables:
            yield tables.setdefault(callee.call, Table(callee.call, site, table.counting))
        return tables[callee.call]

    def _can_absorb(self, proving: Proving, goal: Term, bindings: Bindings) -> bool:
        """Whether all the answers of a last call are the caller's as they stand, so that it needs no table.

        Without this, enumerating a list's members would copy each answer through every suffix's table.
        """
        table, entry, _ = proving
        if not entry or entry.clause.labels or table.counting != "answers" or is_ground(goal):
            return False
        if table.is_kept:  # the head of a choice would be the caller's atom
            return False
        name, arity = indicator(goal)
        if (name.rpartition(".")[2], arity) != indicator(entry.head):  # a library's goals have a prefix
            return False
        return variables(goal) == [walk(variable, bindings) for variable in variables(table.call)]

    def _absorb(self, table: Table, call: Term) -> Job:
        table.absorbed = table.absorbed or {}
        if call in table.absorbed:
            table.repeats = True
            table.cyclic |= not table.absorbed[call]
        else:
            table.absorbed[call] = False
            yield self._resolve(table, call)

    def _note_inspection(self, terms: Sequence[Term], table: Table, bindings: Bindings) -> None:
        if inspected := variables(*(substitute(term, bindings) for term in terms)):
            table.impure |= not set(inspected).isdisjoint(variables(substitute(table.call, bindings)))
