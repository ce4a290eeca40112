"""Ground what the queries and the evidence need, each goal by the cheapest means that can take it.

1. Predicates that are ground as written are copied (`ground_part`).
2. Function-free predicates are grounded by clingo, driven by demand (`bottom_up`).
3. The rest is resolved top-down (`resolver`), on its own or in a callback from clingo.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compile.errors import InputError
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.ground import GroundProgram, Observation, Query, Rule
from plp.grounding import questions
from plp.grounding.builder import Builder
from plp.grounding.database import Database
from plp.grounding.datalog.modes import Modes, OpenAnswer, is_flat, pattern_of
from plp.grounding.ground_part import GroundPart
from plp.grounding.herbrand import range_over_constants
from plp.grounding.options import GroundingOptions
from plp.grounding.questions import Question
from plp.grounding.rewrite import VIOLATED
from plp.grounding.topdown.resolver import Resolver
from plp.grounding.topdown.steps import Site, Steps
from plp.language.dependencies import on_odd_cycles
from plp.language.goals import CONTROL, outer_variables
from plp.language.printing import show
from plp.language.program import Program
from plp.language.terms import (
    NOT,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    is_ground,
    join,
    operands,
    split_sign,
    variables,
)
from plp.language.unification import substitute

Answers = list[tuple[Term, int]]  # the instances of a goal, and their atoms


def ground(
    program: Program, options: GroundingOptions | None = None, monitor: Monitor | None = None
) -> GroundProgram:
    """The relevant ground program. Atoms that are true or false in every world are gone from its bodies."""
    options, monitor = options or GroundingOptions(), monitor or Monitor()
    raw, optional = _ground(program, options, monitor)
    with monitor.stage("simplify") as details:
        simple = simplify(raw, stable=options.stable, merge=options.merge, keep_choices=options.keep_choices)
        kept = [q for q in simple.queries if q.atom in simple.definitions or q.name not in optional]
        details.update(
            atoms=len(simple.definitions), rules=len(simple.rules), choices=len(simple.used_choices)
        )
    return replace(simple, queries=kept) if len(kept) < len(simple.queries) else simple


def ground_as_written(program: Program, options: GroundingOptions, monitor: Monitor) -> GroundProgram:
    """Not simplified, so it keeps the loops that nothing supports, which loop formulas are about."""
    return _ground(program, options, monitor)[0]


def _ground(program: Program, options: GroundingOptions, monitor: Monitor) -> tuple[GroundProgram, set[str]]:
    with monitor.stage("ground") as details:
        database = Database(program, options)
        try:
            raw, optional = _Grounder(Steps(database, monitor), use_clingo=True).run()
        except OpenAnswer:
            raw, optional = _Grounder(Steps(database, monitor), use_clingo=False).run()
        details.update(atoms=raw.atom_count, rules=len(raw.rules))
    return raw, optional


class _Grounder:
    def __init__(self, steps: Steps, use_clingo: bool) -> None:
        self._database = steps.database
        self._builder = Builder()
        self._resolver = Resolver(steps, self._builder)
        self._use_clingo = use_clingo

    def run(self) -> tuple[GroundProgram, set[str]]:
        """The ground program, and the queries that are to be listed only if they can be true."""
        asked = questions.queries(self._database, self._resolver)
        seen = questions.evidence(self._database, self._resolver)
        constraints, odd = self._model_killers()
        affirmed = list(map(self._affirmed, asked))
        answers = iter(self._answer([*affirmed, *seen, *constraints, *odd]))
        queries: dict[str, int] = {}
        required = set()
        for question, (goal, _, _) in zip(asked, affirmed, strict=True):
            instances = next(answers)
            if is_ground(goal) or not outer_variables([goal]):
                required.add(show(question.goal))
                instances = instances or [(goal, self._builder.new_atom())]
            if goal is not question.goal:
                instances = [(Struct(NOT, (term,)), self._defined_by(-atom)) for term, atom in instances]
            queries.update((show(term), atom) for term, atom in instances)
        evidence = [Observation(show(q.goal), self._only(next(answers)), q.value, q.location) for q in seen]
        violations = [atom for _ in constraints for _, atom in next(answers)]
        program = replace(
            self._builder.program(),
            queries=[Query(name, atom) for name, atom in queries.items()],
            evidence=evidence,
            constraints=violations,
        )
        return program, queries.keys() - required

    def _affirmed(self, query: Question) -> Question:
        """The atom of a negated query. As in ProbLog, `\\+p(X)` asks about each instance of `p(X)`."""
        atom, positive = split_sign(query.goal)
        if (
            positive
            or indicator(atom) in CONTROL
            or (self._database.options.over_constants and variables(atom))
        ):
            return query
        return query._replace(goal=atom)

    def _only(self, answers: Answers) -> int:
        return answers[0][1] if answers else self._builder.new_atom()

    def _model_killers(self) -> tuple[list[Question], list[Question]]:
        """Constraints and odd cycles can rule out stable models, wherever they are in the program."""
        if not self._database.options.stable:
            return [], []

        def everything(name: str, arity: int) -> list[Question]:
            definition = self._database.own.get((name, arity))
            goal = compound(name, [Var("_") for _ in range(arity)])
            return [Question(goal, definition.entries[0].clause.location)] if definition else []

        odd = on_odd_cycles(self._database.program)
        return everything(VIOLATED, 1), [question for predicate in odd for question in everything(*predicate)]

    def _answer(self, asked: Sequence[Question]) -> list[Answers]:
        written, modes = GroundPart(self._database, self._builder), Modes(self._database)
        open_goals = [question.goal for question in asked if not written.holds(indicator(question.goal))]
        seeds = dict.fromkeys(goal for goal in open_goals if self._use_clingo and _suits_clingo(goal, modes))
        if seeds:
            from plp.grounding.datalog.bottom_up import BottomUp

            bottom_up = BottomUp(list(seeds), self._database, modes, self._resolver, self._builder)
        return [
            written.answers(question.goal)
            if written.holds(indicator(question.goal))
            else bottom_up.answers(question.goal)
            if question.goal in seeds
            else list(self._resolve(question))
            for question in asked
        ]

    def _resolve(self, question: Question) -> Iterator[tuple[Term, int]]:
        goal, location, _ = question
        body, outputs = goal, outer_variables([goal])
        if self._database.options.over_constants:
            outputs = variables(goal)
            body = join(",", range_over_constants(operands(goal, ","), outputs))
        for answer in self._resolver.solve(body, outputs, Site(goal, location)).answers.values():
            values = dict(zip(outputs, arguments(answer.term), strict=True))
            instance = substitute(goal, values)
            if unbound := [variable for variable, value in values.items() if not is_ground(value)]:
                raise InputError(
                    f"nothing binds {unbound[0]} in the answer {show(instance)}\n"
                    "Bind it in the rule's body, or let it range over the constants with --herbrand.",
                    location.at(unbound[0].name),
                )
            yield instance, answer.atom or self._defined_by()

    def _defined_by(self, *body: int) -> int:
        """An atom for an answer that has needed none until now."""
        atom = self._builder.new_atom()
        self._builder.rules.append(Rule((atom,), body))
        return atom


def _suits_clingo(goal: Term, modes: Modes) -> bool:
    free = [arg for arg in arguments(goal) if not is_ground(arg)]
    return is_flat(goal) and len(set(free)) == len(free) and modes.plans(pattern_of(goal, ())) is not None
