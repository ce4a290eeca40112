"""Ground what the queries and the evidence need, each goal by the cheapest means that can take it.

1. Rules that are ground as written are copied (`ground_part`).
2. Pure predicates with ground answers are compiled to Python loops (`datalog`).
3. The rest is resolved top-down (`topdown`), on its own or for one goal of a compiled clause.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compile.collector import no_collection
from compile.errors import PlpError
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.ground import GroundProgram, Observation, Query, Rule
from compile.program.structure import derivable, is_large
from compile.source import Location
from plp.grounding import questions
from plp.grounding.builder import Builder
from plp.grounding.database import Database
from plp.grounding.datalog.engine import Engine
from plp.grounding.datalog.tables import OpenAnswer
from plp.grounding.ground_part import GroundPart
from plp.grounding.herbrand import range_over_constants
from plp.grounding.names import Printer
from plp.grounding.options import GroundingOptions
from plp.grounding.questions import Question
from plp.grounding.rewrite import VIOLATED
from plp.grounding.topdown.resolver import Resolver
from plp.grounding.topdown.steps import Site, Steps
from plp.language.dependencies import on_odd_cycles
from plp.language.goals import CONTROL, outer_variables
from plp.language.printing import show
from plp.language.program import Program
from plp.language.tables.facts import Row
from plp.language.terms import (
    NOT,
    Struct,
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

Answers = Sequence[tuple[Row, int]]  # the arguments of each instance of a goal, and its atom


def ground(
    program: Program, options: GroundingOptions | None = None, monitor: Monitor | None = None
) -> GroundProgram:
    """The relevant ground program. Atoms that are true or false in every world are gone from its bodies."""
    options, monitor = options or GroundingOptions(), monitor or Monitor()
    raw, required = _ground(program, options, monitor)
    with monitor.stage("simplify") as details:
        simple = simplify(raw, stable=options.stable, merge=options.merge, keep_choices=options.keep_choices)
        derived = derivable(simple)
        kept = [query for query in simple.queries if query.atom in derived or query.name in required]
        details.update(atoms=len(derived), rules=len(simple.rules), choices=_choices_used(simple))
    return replace(simple, queries=kept) if len(kept) < len(simple.queries) else simple


def ground_as_written(program: Program, options: GroundingOptions, monitor: Monitor) -> GroundProgram:
    """Not simplified, and with every derivation. It keeps the loops that nothing supports, too."""
    return _ground(program, replace(options, keep_derivations=True), monitor)[0]


def _choices_used(program: GroundProgram) -> int:
    if not is_large(program):
        return len(program.used_choices)
    import numpy as np

    return int(np.count_nonzero(np.bincount(program.table.choices + 1)[1:]))


def _ground(program: Program, options: GroundingOptions, monitor: Monitor) -> tuple[GroundProgram, set[str]]:
    with monitor.stage("ground") as details, no_collection():
        database = Database(program, options)
        found = _Grounder(Steps(database, monitor), compiles=True).attempt()
        raw, required = found or _Grounder(Steps(database, monitor), compiles=False).run()
        details.update(atoms=raw.atom_count, rules=len(raw.rules))
    return raw, required


class _Grounder:
    def __init__(self, steps: Steps, compiles: bool) -> None:
        self._database = steps.database
        self._builder = Builder(steps.database.options.all_heads)
        self._resolver = Resolver(steps, self._builder)
        self._written = GroundPart(self._database, self._builder)
        self._engine = Engine(self._resolver, self._builder) if compiles else None
        self._printer = Printer()

    def attempt(self) -> tuple[GroundProgram, set[str]] | None:
        """As `run`, but None if the resolver alone might do better."""
        try:
            return self.run()
        except (OpenAnswer, RecursionError):
            return None
        except PlpError:
            if self._engine and self._engine.has_guessed:
                return None
            raise

    def run(self) -> tuple[GroundProgram, set[str]]:
        """The ground program, and the queries that are to be listed even if they cannot be true."""
        asked = questions.queries(self._database, self._resolver)
        seen = questions.evidence(self._database, self._resolver)
        queries: dict[str, int] = {}
        required = set()
        for question in asked:
            affirmed = self._affirmed(question)
            instances, goal = self._answer(affirmed), affirmed.goal
            is_single = is_ground(goal) or not outer_variables([goal])
            if not instances and not is_single and questions.asks_for_list(self._database, goal):
                goal, is_single = questions.instance(affirmed, {}, certain=True), True
            if is_single:
                instances = instances or [(arguments(goal), self._builder.new_atom())]
            names = self._name_instances(question, affirmed, instances)
            queries.update(names)
            required.update([names[0][0]] if is_single else ())
        evidence = list(map(self._observation, seen))
        violations = self._violations() if self._database.options.stable else []
        self._written.finish()
        listed = list(map(Query._make, queries.items()))
        program = replace(self._builder.program(), queries=listed, evidence=evidence, constraints=violations)
        return program, required

    def _name_instances(
        self, query: Question, affirmed: Question, instances: Answers
    ) -> list[tuple[str, int]]:
        name, location = indicator(affirmed.goal)[0], query.location
        if affirmed is query:
            write = self._printer.of(indicator(query.goal))
            return [(write(args), atom) for args, atom in instances]
        denials = ((Struct(NOT, (compound(name, args),)), atom) for args, atom in instances)
        return [(show(goal), self._defined_by(location, -atom)) for goal, atom in denials]

    def _observation(self, evidence: Question) -> Observation:
        goal, location, value = evidence
        answers = self._answer(evidence)
        atom = answers[0][1] if answers else self._builder.new_atom()
        return Observation(self._printer.of(indicator(goal))(arguments(goal)), atom, value, location)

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

    def _violations(self) -> list[int]:
        """The atoms of the constraints. It grounds the odd cycles too, which also rule out models."""

        def everything(name: str, arity: int) -> list[int]:
            definition = self._database.own.get((name, arity))
            if definition is None:
                return []
            location = definition.written[0].clause.location
            answers = self._answer(Question(compound(name, [Var("_") for _ in range(arity)]), location))
            return [atom for _, atom in answers]

        violations = everything(VIOLATED, 1)
        for predicate in on_odd_cycles(self._database.program):
            everything(*predicate)
        return violations

    def _answer(self, question: Question) -> Answers:
        goal = question.goal
        if self._written.takes(indicator(goal)):
            return self._written.answers(goal)
        answers = self._engine.answers(goal) if self._engine else None
        if answers is None:
            return list(self._resolve(question))
        if all(literal for _, literal in answers):
            return answers
        atoms = self._builder.atoms(indicator(goal))
        facts = [atoms[args] for args, literal in answers if not literal]
        self._builder.rules += [Rule((atom,), (), None, question.location) for atom in facts]
        return [(args, literal or atoms[args]) for args, literal in answers]

    def _resolve(self, question: Question) -> Iterator[tuple[Row, int]]:
        goal, location, _ = question
        body, outputs = goal, outer_variables([goal])
        if self._database.options.over_constants:
            outputs = variables(goal)
            body = join(",", range_over_constants(operands(goal, ","), outputs))
        for answer in self._resolver.solve(body, outputs, Site(goal, location)).answers.values():
            values = dict(zip(outputs, arguments(answer.term), strict=True))
            instance = questions.instance(question, values, answer.certain)
            yield arguments(instance), answer.atom or self._defined_by(location)

    def _defined_by(self, location: Location, *body: int) -> int:
        """An atom for an answer that has needed none until now."""
        atom = self._builder.new_atom()
        self._builder.rules.append(Rule((atom,), body, None, location))
        return atom
