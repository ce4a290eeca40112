"""Tabled top-down resolution, for the goals that clingo cannot ground.

Those are the goals that take terms apart, leave variables open, or call other goals. Each distinct
call is solved once. Calls that depend on each other are completed together, so a negation is decided
as soon as its goal is complete, and stays in the ground program if it is uncertain or on a cycle.
"""

from collections.abc import Sequence
from functools import cached_property

from plp.grounding.auxiliary import GOAL, NONE
from plp.grounding.builder import Builder, instance_value
from plp.grounding.database import LIBRARY
from plp.grounding.topdown.findall import findall
from plp.grounding.topdown.steps import Goals, Site, Steps, push
from plp.grounding.topdown.tables import Answer, Condition, Derivation, Table, Task, complete
from plp.language.builtins.primitives import TESTS
from plp.language.goals import CONTROL
from plp.language.terms import NOT, Struct, Term, Var, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, rename, substitute, unify, variant_key, walk

_IMPURE = {*TESTS, ("compare", 3), ("sort", 2), ("msort", 2), ("findall", 3), (NOT, 1), (NONE, 1)}


class Resolver:
    def __init__(self, steps: Steps, builder: Builder) -> None:
        self.steps = steps
        self._builder = builder
        self._tables: dict[Term, Table] = {}
        self._agenda: list[Task] = []
        self._open: list[Table] = []
        # Runs of open tables that depend on each other: where each starts in `_open` and in `_agenda`.
        self._groups: list[tuple[int, int]] = []

    def solve(self, goal: Term, outputs: Sequence[Var], site: Site) -> Table:
        """The complete table of a goal. Each answer's arguments are the values of the outputs."""
        table = self._goal_table(goal, outputs, site)
        agenda, groups = self._agenda, self._groups
        while groups:
            if len(agenda) > groups[-1][1]:
                self._advance(agenda.pop())
            else:
                first = groups.pop()[0]
                complete(self._open[first:], self._builder)
                del self._open[first:]
        return table

    def _goal_table(self, goal: Term, outputs: Sequence[Var], site: Site) -> Table:
        whole = Struct(GOAL, (goal, *outputs))
        key = variant_key(whole)
        if key not in self._tables:
            goal, *renamed = arguments(rename(whole))
            table = self._open_table(key, Struct(GOAL, tuple(renamed)), site)
            self._agenda.append(Task(table, None, push([goal], site, None), {}, ()))
        return self._tables[key]

    def _call_table(self, goal: Term, site: Site) -> Table:
        key = variant_key(goal)
        if key not in self._tables:
            table = self._open_table(key, rename(goal), site)
            self._resolve(table, table.call, site)
        return self._tables[key]

    def _open_table(self, key: Term, call: Term, site: Site) -> Table:
        table = self._tables[key] = Table(call, site.location, len(self._open))
        self._groups.append((len(self._open), len(self._agenda)))
        self._open.append(table)
        return table

    def _resolve(self, table: Table, goal: Term, site: Site) -> None:
        self.steps.growth.built(goal, site.location)
        definition = self.steps.definition(indicator(goal), site)
        for entry in reversed(definition.candidates(goal)):
            bindings: Bindings = {}
            if unify(entry.head, goal, bindings):
                goals = push(entry.clause.body, site.enter(entry.head, entry.clause.location), None)
                self._agenda.append(Task(table, entry, goals, bindings, ()))

    def _advance(self, task: Task) -> None:
        _, _, goals, bindings, _ = task
        if goals is None:
            self._derive(task)
            return
        written, site, rest = goals
        if (branches := self.steps.expand(written, site, bindings)) is not None:
            self._agenda += [task._replace(goals=push(branch, site, rest)) for branch in reversed(branches)]
            return
        goal = substitute(written, bindings)
        predicate = indicator(goal)
        if predicate in _IMPURE:
            self._note_impurity(task, goal)
        if predicate in ((NOT, 1), (NONE, 1)):
            self.steps.check_negation(walk(written, bindings), site, bindings)
            self._negate(task, arguments(goal)[0], site, rest)
        elif predicate == ("findall", 3):
            self._branch(task, rest, findall(goal, site, self.steps, self._decide))
        elif self.steps.is_primitive(predicate):
            self._branch(task, rest, self.steps.solve(written, goal, goals, bindings))
        elif not (rest is None and self._absorb(task, goal, site)):
            self._call(task, goal, site, rest)

    def _branch(self, task: Task, rest: Goals, solutions: list[Bindings]) -> None:
        table, entry, _, bindings, conditions = task
        self._agenda += [Task(table, entry, rest, bindings | new, conditions) for new in reversed(solutions)]

    def _call(self, task: Task, goal: Term, site: Site, rest: Goals) -> None:
        self._agenda.append(task)  # if the table is new, it is worked on first and the task comes back
        height = len(self._groups)
        callee = self._call_table(goal, site)
        if len(self._groups) > height:
            return
        self._agenda.pop()
        waiting = task._replace(goals=rest)
        if not callee.complete:
            self._merge_down_to(callee)
            callee.consumers.append((waiting, goal))
        elif callee.impure:
            self._note_impurity(task, goal)
        for answer in reversed(callee.answers.values()):
            self._consume(waiting, goal, answer)

    def _consume(self, task: Task, goal: Term, answer: Answer) -> None:
        table, entry, goals, bindings, conditions = task
        if not is_ground(goal):
            bindings = dict(bindings)
            unify(rename(answer.term), goal, bindings)
        if not answer.certain:
            conditions = (*conditions, answer.atom or answer)
        self._agenda.append(Task(table, entry, goals, bindings, conditions))

    def _negate(self, task: Task, goal: Term, site: Site, rest: Goals) -> None:
        self._agenda.append(task)
        height, predicate = len(self._groups), indicator(goal)
        plain = is_ground(goal) and predicate in self.steps.database.own and predicate not in CONTROL
        callee = self._call_table(goal, site) if plain else self._goal_table(goal, (), site)
        if len(self._groups) > height:
            return
        self._agenda.pop()
        answers = callee.answers.values()  # there is one at most
        if not callee.complete:
            self._merge_down_to(callee)
        if not any(answer.certain for answer in answers):
            added: list[Condition] = [-answer.atom for answer in answers] if callee.complete else [callee]
            self._agenda.append(task._replace(goals=rest, conditions=(*task.conditions, *added)))

    def _absorb(self, task: Task, goal: Term, site: Site) -> bool:
        """Solve a last call in the caller's own table, if all its answers are the caller's as they stand.

        Without this, enumerating a list's members would copy each answer through every suffix's table.
        """
        table = task.table
        if task.conditions or not task.entry or task.entry.clause.labels or is_ground(goal):
            return False
        unknowns = variables(table.call)
        if indicator(goal) != indicator(table.call) or (key := variant_key(goal)) in self._tables:
            return False
        if variables(goal) != unknowns or any(variable in task.bindings for variable in unknowns):
            return False
        table.absorbed = table.absorbed or set()
        if key not in table.absorbed:
            table.absorbed.add(key)
            self._resolve(table, goal, site)
        return True

    def _derive(self, task: Task) -> None:
        table, entry, _, bindings, conditions = task
        term = substitute(table.call, bindings)
        clause = entry.clause if entry else None
        location = table.location if clause is None or clause.location.source is LIBRARY else clause.location
        answer = table.answers.get(key := variant_key(term))
        is_new = answer is None
        if answer is None:
            answer = table.answers[key] = Answer(term)
            self.steps.growth.built(term, location)
        if entry and clause and clause.labels:
            names = self._builder.variables(clause)
            values = tuple([instance_value(variable, clause, bindings, location) for variable in names])
            choice = self._builder.choice(clause, values, location)
            table.derivations.append(Derivation(answer, conditions, location, choice, entry.position))
        elif conditions:
            table.derivations.append(Derivation(answer, conditions, location))
        else:
            answer.certain = True
        for consumer, goal in table.consumers if is_new else ():
            self._consume(consumer, goal, answer)

    def _merge_down_to(self, table: Table) -> None:
        while self._groups[-1][0] > table.depth:
            self._groups.pop()

    def _note_impurity(self, task: Task, goal: Term) -> None:
        if not is_ground(goal) and not is_ground(call := substitute(task.table.call, task.bindings)):
            task.table.impure |= not set(variables(call)).isdisjoint(variables(goal))

    @cached_property
    def _scratch(self) -> "Resolver":
        """A resolver for the negations inside `findall`, which cannot wait for this one's open tables."""
        return Resolver(self.steps, Builder())

    def _decide(self, goal: Term, site: Site) -> bool | None:
        answers = self._scratch.solve(goal, (), site).answers.values()
        return all(answer.certain for answer in answers) or None if answers else False
