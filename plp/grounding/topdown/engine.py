"""What the resolver does for built-ins. `registry.Engine` says what each method means."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from compile.errors import InputError, LimitError, PlpError
from plp.grounding.auxiliary import GOAL, OPEN
from plp.grounding.context import Context, Goals, Site, brief
from plp.grounding.growth import BOUNDED_FACTOR
from plp.grounding.options import Subquery
from plp.grounding.topdown.draws import Draws
from plp.grounding.topdown.predicates import Predicates
from plp.grounding.topdown.tables import Rules, Suspended, Table
from plp.grounding.topdown.unbound import check_comparison, unbound_argument
from plp.language.builtins.registry import (
    INSPECTING_MODES,
    Builtin,
    Counting,
    Found,
    Literals,
    Solution,
    Unbound,
)
from plp.language.goals import CONTROL, TERM_COMPARISONS
from plp.language.printing import show
from plp.language.terms import (
    NIL,
    NOT,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    indicator,
    is_callable,
    is_ground,
    join,
    make_list,
)
from plp.language.unification import Bindings, rename, substitute, unify, variant_key, walk

ITEMS_PER_TERM = 30  # a recursion that copies ever longer lists would take too long to reach the limit
_Written = tuple[Term, Term, Term | None]


# The solutions of a template and a goal, counted in some way, as a resolver that prunes finds them.
Collect = Callable[[Term, Term, Site, Counting], Sequence[Found]]


class Engine:
    def __init__(self, context: Context, rules: Rules, draws: Draws, collect: Collect | None) -> None:
        self._draws = draws
        self.limit = context.growth.limit
        self.memory: dict[Hashable, Any] = {}
        self.predicates = Predicates(context)
        self.tables: dict[Counting, dict[Term, Table]] = {"answers": {}, "proofs": {}, "first": {}}
        self.compiled: Callable[[Term], bool | int | None] = lambda _: None  # a quicker `truth` of atoms
        self.inspected: list[Term] = []  # the open arguments that the last built-in took as they stood
        self.open_table_read: Table | None = None  # by the last built-in, which therefore depends on it
        self.any_of, self.exclusive, self.assumptions = rules.any_of, rules.exclusive, rules.assumptions
        self.is_defined, self.is_own = self.predicates.is_defined, self.predicates.is_own
        self._context = context
        self._builder, self._rules, self._collect = rules.builder, rules, collect
        self._collected: Literals = ()  # what the running built-in's lists depend on, beside their items
        self._site: Site  # of the built-in that is running

    def run(
        self, builtin: Builtin, written: Term, site: Site, later: Goals, bindings: Bindings
    ) -> Iterable[Solution]:
        """The solutions of a goal of a built-in. Raises `Suspended` if another table must be solved first."""
        self._site, args, inspected = site, list[Term](), list[Term]()
        try:
            for mode, arg in zip(builtin.modes, arguments(written), strict=True):
                value = walk(arg, bindings) if mode == "0" else substitute(arg, bindings)
                if type(value) is Var or (type(value) is Struct and not value.ground):
                    if mode == "+":
                        raise Unbound(len(args))
                    if mode in INSPECTING_MODES:
                        inspected.append(value)
                    if mode in INSPECTING_MODES or builtin.name == OPEN:
                        self._check_open(builtin, written, later, bindings)
                args.append(value)
            solutions = builtin.solve(self, *args)
            self.inspected, read, self._collected = inspected, self._collected, ()
            return (s._replace(literals=s.literals + read) for s in solutions) if read else solutions
        except Unbound as error:
            raise unbound_argument(written, error.positions, site, later, bindings) from None
        except PlpError as error:
            if error.location:
                raise
            cause, _, advice = error.message.partition("\n")
            if not isinstance(error, LimitError) and not site.in_library and not builtin.name.startswith("$"):
                cause += "" if builtin.name == "error" else f", in {brief(substitute(written, bindings))}"
            raise type(error)(f"{cause}\n{advice}".strip(), site.location.at(builtin.name)) from None

    def _check_open(self, builtin: Builtin, written: Term, later: Goals, bindings: Bindings) -> None:
        if builtin.name == NOT:
            self._context.check_negation(written, self._site, bindings)
        elif builtin.predicate in TERM_COMPARISONS:
            check_comparison(written, self._site, later, bindings, self._context.monitor)
        elif builtin.name == OPEN and type(walk(variable := arguments(written)[0], bindings)) is Var:
            self._context.monitor.warn(
                f"{show(variable)} is unbound when this probabilistic fact is called, so it ranges over the "
                f"program's {len(self._context.database.constants):,} constants\n"
                "Use --herbrand if this is meant.",
                self._site.location.at(show(variable)),
            )

    def goal_table(self, goal: Term, outputs: Sequence[Term], site: Site, counting: Counting) -> Table:
        """Raises `Suspended` if the table is new."""
        key = variant_key(whole := Struct(GOAL, (goal, *outputs)))
        if key not in self.tables[counting]:
            goal, *renamed = arguments(rename(whole))
            self.tables[counting][key] = Table(Struct(GOAL, tuple(renamed)), site, counting, goal)
            raise Suspended(self.tables[counting][key])
        return self.tables[counting][key]

    def truth(self, goal: Term) -> bool | int:
        if (found := self._directly(goal, goal, "first")) is not None:
            return bool(found)
        is_atom = is_ground(goal) and indicator(goal) in self._context.database.own
        if is_atom and (known := self.compiled(goal)) is not None:
            return known
        if not is_atom or indicator(goal) in CONTROL:
            table = self.goal_table(goal, (), self._site, "answers")
        elif goal in self.tables["answers"]:
            table = self.tables["answers"][goal]
        else:
            raise Suspended(self.tables["answers"].setdefault(goal, Table(goal, self._site)))
        answer = next(iter(table.answers.values()), None)  # there is one at most
        if not table.complete:
            self.open_table_read = table
        if table.complete or (answer and answer.certain):
            return answer is not None and (answer.certain or answer.atom)
        if not table.verdict:
            table.verdict = self._builder.atom(goal) if table.goal is None else self._builder.new_atom()
        return table.verdict

    def solutions(self, template: Term, goal: Term, counting: Counting) -> Sequence[Found]:
        if counting != "answers" and (found := self._directly(template, goal, counting)) is not None:
            return found
        if self._collect and counting != "first":
            # A list always has the items that are certain, or n facts would make 2^n lists.
            truth = self.truth(goal)
            self._collected = () if isinstance(truth, bool) else (self._rules.reading(truth),)
            return self._collect(template, goal, self._site, counting)
        table = self.goal_table(goal, [template], self._site, counting)
        if not table.complete:
            raise InputError(
                f"the solutions of {brief(goal)} are needed here, and they depend on this very goal\n"
                "A cycle cannot pass through findall, once or the like.",
                self._site.location.at(indicator(goal)[0]),
            )
        return table.found()

    def _directly(self, template: Term, goal: Term, counting: Counting) -> list[Found] | None:
        """The solutions of a built-in that calls nothing, which need no table. None for any other goal."""
        builtin = is_callable(goal) and self.predicates.meaning(indicator(goal), self._site)
        if not isinstance(builtin, Builtin) or builtin.calls_goals:
            return None
        found = []
        for equations, literals, goals in self.run(builtin, goal, self._site, None, {}):
            bindings: Bindings = {}
            if literals or goals:
                return None
            if all(unify(left, right, bindings) for left, right in equations):
                instance = substitute(template, bindings)
                if counting == "first":
                    return [Found(instance, ())]
                found.append(Found(rename(instance), ()))
        return found

    def is_exhaustive(self, cases: Sequence[Literals]) -> bool:
        return not self._context.database.options.keep_choices and self._rules.are_all_outcomes(cases)

    def draw(
        self, identifier: Term, values: Sequence[Term], weights: Sequence[Fraction]
    ) -> dict[int, Literals]:
        if uniform := self._context.database.options.uniform:
            return {self._draws.pick(identifier, values, weights, uniform): ()}
        cases = [(atom,) for atom in self._draws.atoms(identifier, values, weights, self._site.location)]
        self.exclusive(cases)
        for _ in cases:
            self._context.growth.constructed(self._site.head, self._site.location)
        return dict(enumerate(cases))

    def probabilities(self, goal: Term, evidence: Sequence[Term]) -> Sequence[tuple[Term, float]]:
        return self._subquery(goal, evidence, self._site.location)

    @cached_property
    def _subquery(self) -> Subquery:
        database = self._context.database
        if database.options.subqueries is None:
            raise InputError("subquery is not available in this task")
        return database.options.subqueries(database.program, database.options, self._context.monitor)

    def clauses(self, predicate: Indicator | None) -> Iterable[_Written]:
        return self._written.get(predicate, ())

    @cached_property
    def _written(self) -> dict[Indicator | None, list[_Written]]:
        found: dict[Indicator | None, list[_Written]] = {}
        for clause in self._context.database.program.clauses:
            body = join(",", clause.body) if clause.body else "true"
            for position, head in enumerate(clause.heads):
                for key in (None, indicator(head)):
                    found.setdefault(key, []).append(
                        (head, body, clause.labels[position] if clause.labels else None)
                    )
        return found

    def count_number(self, number: Term) -> None:
        if number not in self._context.growth.numbers:
            self._context.growth.computed(number, self._site.head, self._site.location)

    def new_list(self, items: Sequence[Term], tail: Term = NIL) -> Term:
        for _ in range(len(items) // ITEMS_PER_TERM):
            self._context.growth.constructed(self._site.head, self._site.location)
        return make_list(items, tail)

    def data_list(self, items: Sequence[Term]) -> Term:
        self._context.growth.note_list(len(items), self._site.head)
        return self.new_list(items)

    def count_terms(self, count: int) -> None:
        if count > BOUNDED_FACTOR * self.limit:
            raise self._context.growth.exceeded(
                "a goal of this clause makes too many terms", self._site.location
            )

    def check_order(self, terms: Iterable[Term]) -> None:
        self._context.order.check(terms, self._site.location)
