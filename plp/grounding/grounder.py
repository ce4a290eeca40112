"""Ground what the queries and the evidence need, each goal by the cheapest means that can take it.

1. Rules that are ground as written are copied (`copying`).
2. Pure predicates with ground answers are compiled to Python loops (`datalog`).
3. The rest is resolved top-down (`topdown`), on its own or for one goal of a compiled clause.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, repeat
from operator import itemgetter
from typing import NamedTuple

from compile.collector import no_collection
from compile.errors import InputError, PlpError
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.ground import GroundProgram, Observation, Query, Rule
from compile.program.structure import derivable
from compile.source import Location
from plp.grounding import questions
from plp.grounding.builder import CERTAIN, Builder
from plp.grounding.context import Context, Site
from plp.grounding.copying import Copier
from plp.grounding.database import Database
from plp.grounding.datalog.compiler import Compiler
from plp.grounding.datalog.tables import NeedsResolver
from plp.grounding.herbrand import range_over_constants
from plp.grounding.names import Printer
from plp.grounding.options import GroundingOptions, Technique
from plp.grounding.origins import Origins
from plp.grounding.questions import Question
from plp.grounding.relevance import relevant_part, with_settled_heads
from plp.grounding.rewrite import VIOLATED
from plp.grounding.topdown.resolver import Resolver
from plp.language.asp.program import AnswerSetProgram
from plp.language.dependencies import on_odd_cycles
from plp.language.goals import CONTROL, outer_variables
from plp.language.printing import show
from plp.language.program import Program
from plp.language.tables.facts import Row
from plp.language.terms import (
    NOT,
    Indicator,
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

Answers = Sequence[tuple[Row, int]]  # the arguments of each instance of a goal, and its atom


class _Grounded(NamedTuple):
    program: GroundProgram
    required: set[str]  # the queries that are to be listed even if they cannot be true
    uncertain: Sequence[int] = ()  # see `relevant_part`
    is_pruned: bool = False  # in spite of `keep_relevant`
    origins: Origins | None = None


def ground(
    program: Program, options: GroundingOptions | None = None, monitor: Monitor | None = None
) -> GroundProgram:
    """The relevant ground program. Atoms that are true or false in every world are gone from its bodies."""
    options, monitor = options or GroundingOptions(), monitor or Monitor()
    raw, required, *_ = _ground(program, options, monitor)
    with monitor.stage("simplify") as details:
        simple = simplify(raw, stable=options.stable, merge=options.merge, keep_choices=options.keep_choices)
        details.update(
            atoms=len(derivable(simple)), rules=len(simple.rules), choices=len(simple.used_choices)
        )
    return _with_possible_queries(simple, required)


def ground_relevant(program: Program, options: GroundingOptions, monitor: Monitor) -> GroundProgram:
    """Not simplified, and with just the choices of the relevant rule instances: see `relevance.py`."""
    found = _ground(program, replace(options, keep_relevant=True), monitor)
    if found.is_pruned:
        monitor.warn(
            "grounding cannot go on past the negations that are false in every world\n"
            "The choices that lie only behind them are left out."
        )
    relevant = _with_possible_queries(relevant_part(found.program, found.uncertain), found.required)
    return with_settled_heads(relevant, found.program) if isinstance(program, AnswerSetProgram) else relevant


def ground_as_written(
    program: Program, options: GroundingOptions, monitor: Monitor, in_parts: bool = False
) -> GroundProgram:
    """Not simplified, and with every derivation. It keeps the loops that nothing supports, too.

    With `in_parts`, a body may still be split, so that its parts are not multiplied out.
    """
    allowed = Technique.PROJECTION | Technique.CHAINS if in_parts else Technique(0)
    techniques = options.techniques & (~Technique.REWRITINGS | allowed)
    return _ground(program, replace(options, keep_relevant=True, techniques=techniques), monitor).program


def ground_with_origins(
    program: Program, options: GroundingOptions, monitor: Monitor
) -> tuple[GroundProgram, Origins | None]:
    """As `ground`, with all outcomes kept, and with what that stands for, unless clingo has ground it."""
    found = _ground(program, replace(options, keep_choices=True, keep_origins=True), monitor)
    with monitor.stage("simplify"):
        return _with_possible_queries(
            simplify(found.program, keep_choices=True), found.required
        ), found.origins


def _with_possible_queries(program: GroundProgram, required: set[str]) -> GroundProgram:
    derived = derivable(program)
    kept = [query for query in program.queries if query.atom in derived or query.name in required]
    return replace(program, queries=kept) if len(kept) < len(program.queries) else program


def _ground(program: Program, options: GroundingOptions, monitor: Monitor) -> _Grounded:
    if isinstance(program, AnswerSetProgram):
        from plp.grounding.asp.grounder import ground_normal

        normal, uncertain, is_pruned = ground_normal(program, options, monitor)
        return _Grounded(normal, {query.name for query in normal.queries}, uncertain, is_pruned)
    if program.has_values:
        return _with_values(program, options, monitor)
    with monitor.stage("ground") as details, no_collection():
        database = Database(program, options)
        found = (_keeping_relevant if options.keep_relevant else _by_quickest_route)(database, monitor)
        details.update(atoms=found.program.atom_count, rules=len(found.program.rules))
    return found


def _with_values(program: Program, options: GroundingOptions, monitor: Monitor) -> _Grounded:
    """A program with distributions is ground again once it is known what its values are compared with."""
    from plp.language.distributions.intervals import Intervals

    # The tasks that keep every relevant rule weigh worlds in floats.
    intervals = Intervals(program, options.over_constants, past_floats=not options.keep_relevant)
    while True:
        found = _ground(intervals.program(), options, monitor)
        if intervals.have_sufficed_for(found.program):
            required = set(map(intervals.as_written, found.required))
            if found.origins:
                found.origins.as_written = intervals.as_written
            return found._replace(program=intervals.with_written_names(found.program), required=required)


def _by_quickest_route(database: Database, monitor: Monitor, keeps_relevant: bool = False) -> _Grounded:
    """A failure is final only if the goals were reached as they are written."""
    techniques = database.options.techniques
    while True:
        grounder = _Grounder(Context(database, monitor, keeps_relevant), techniques)
        try:
            return grounder.run()
        except (NeedsResolver, RecursionError):
            if Technique.COMPILING not in techniques:
                raise
            techniques &= ~(grounder.suspects or Technique.COMPILING)
        except PlpError:
            if not grounder.suspects:
                raise
            techniques &= ~grounder.suspects


def _keeping_relevant(database: Database, monitor: Monitor) -> _Grounded:
    """A negation that is false in every world may guard a fault, or a recursion without end."""
    try:
        return _by_quickest_route(database, monitor, keeps_relevant=True)
    except PlpError as error:
        is_fault = isinstance(error, InputError)
    pruned = _by_quickest_route(database, monitor)  # this raises any error that some world comes to
    if is_fault:
        with suppress(PlpError):
            forgiving = Context(database, monitor, keeps_relevant=True, forgives=True)
            return _Grounder(forgiving, Technique.COPYING).run()
    return pruned._replace(is_pruned=True)


def _ground_predicate(query: Question) -> Indicator | None:
    """The predicate of a query that is ground and not negated."""
    predicate = indicator(query.goal)
    return predicate if is_ground(query.goal) and predicate != (NOT, 1) else None


class _Grounder:
    def __init__(self, context: Context, techniques: Technique, builder: Builder | None = None) -> None:
        self._database, self._context = context.database, context
        self._builder = builder or Builder(context.database.options.all_heads)
        # Which questions there are, and which lists, does not depend on what is kept.
        self._pruning = (
            _Grounder(Context(context.database, context.monitor), techniques, self._builder)
            if context.keeps_relevant
            else None
        )
        collector = self._pruning._resolver if self._pruning else None
        self._resolver: Resolver = Resolver(context, self._builder, collector)
        self._copier = Copier(self._database, self._builder)
        self._copies = Technique.COPYING in techniques
        compiles = Technique.COMPILING in techniques
        self._compiler = Compiler(self._resolver, self._builder, techniques) if compiles else None
        self._printer = Printer()

    @property
    def suspects(self) -> Technique:
        """What may have led it to goals that the resolver would never reach."""
        own = self._compiler.suspects if self._compiler else Technique(0)
        return own | self._pruning.suspects if self._pruning else own

    def run(self) -> _Grounded:
        solve = (self._pruning or self)._solve
        asked = questions.queries(self._database, solve)
        seen = questions.evidence(self._database, solve, self._context.monitor)
        queries: dict[str, int] = {}
        required: set[str] = set()
        for predicate, run in groupby(asked, _ground_predicate):
            if predicate:
                goals, locations, _ = zip(*run, strict=True)
                names, atoms = self._singles(predicate, goals, locations)
                queries.update(zip(names, atoms, strict=True))
                required.update(names)
                continue
            for question in run:
                names, atoms, is_required = self._query(question)
                queries.update(zip(names, atoms, strict=True))
                required.update(names[:1] if is_required else ())
        evidence: list[Observation] = []
        for observed, run in groupby(seen, lambda question: indicator(question.goal)):
            goals, locations, values = zip(*run, strict=True)
            evidence += map(Observation, *self._singles(observed, goals, locations), values, locations)
        violations = self._violations() if self._database.options.stable else []
        self._copier.finish()
        self._resolver.draws.finish()
        for grounder in self, self._pruning:
            if grounder and grounder._compiler:
                grounder._compiler.finish()
        for predicate in filter(self._context.keeps, self._builder.predicates):
            self._builder.uncertain += self._builder.atoms(predicate).values()
        listed = list(map(tuple.__new__, repeat(Query), queries.items()))  # as `Query._make`, but all in C
        rules = self._builder.program(keeps := self._database.options.keep_origins)
        program = replace(rules, queries=listed, evidence=evidence, constraints=violations)
        origins = Origins(self._database, self._builder, self._resolver.draws, program) if keeps else None
        return _Grounded(program, required, self._builder.uncertain, origins=origins)

    def _query(self, query: Question) -> tuple[list[str], list[int], bool]:
        """The names and the atoms of a query's instances, and whether it has one that must be listed."""
        goal, location, _ = affirmed = self._affirmed(query)
        instances = self._answer(goal, location)
        is_single = not outer_variables([goal])
        if not instances and not is_single and questions.asks_for_list(self._database, goal):
            goal, is_single = questions.numbered(goal, goal), True
        if is_single:
            instances = instances or [(arguments(goal), self._builder.new_atom())]
        rows, atoms = list(map(itemgetter(0), instances)), list(map(itemgetter(1), instances))
        if affirmed is query:
            return self._printer.all(indicator(goal), rows), atoms, is_single
        names = [show(Struct(NOT, (compound(indicator(goal)[0], args),))) for args in rows]
        return names, [self._defined_by(location, -atom) for atom in atoms], is_single

    def _singles(
        self, predicate: Indicator, goals: Sequence[Term], locations: Sequence[Location]
    ) -> tuple[list[str], list[int]]:
        """The names and the atoms of ground goals of one predicate."""
        rows = list(map(arguments, goals))
        literals: Sequence[int | None] | None = None
        if self._copies and self._copier.takes(predicate):
            literals = self._copier.atoms(predicate, rows)
        elif self._compiler:
            literals = self._compiler.literals(predicate, rows)
        if literals is None:
            literals = [self._resolved(*asked) for asked in zip(goals, locations, strict=True)]
        atoms = [
            literal or self._settled(goal, location, holds=literal == CERTAIN)
            for literal, goal, location in zip(literals, goals, locations, strict=True)
        ]
        return self._printer.all(predicate, rows), atoms

    def _resolved(self, goal: Term, location: Location) -> int | None:
        answers = list(self._resolve(goal, location))
        return answers[0][1] if answers else None

    def _settled(self, goal: Term, location: Location, holds: bool) -> int:
        """An atom for a goal that holds in every world, or in none."""
        if not holds:
            return self._builder.new_atom()
        self._builder.rules.append(Rule((atom := self._builder.atom(goal),), (), None, location))
        return atom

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
            answers = self._answer(compound(name, [Var("_") for _ in range(arity)]), location)
            return [atom for _, atom in answers]

        violations = everything(VIOLATED, 1)
        for predicate in on_odd_cycles(self._database.program):
            everything(*predicate)
        return violations

    def _answer(self, goal: Term, location: Location) -> Answers:
        if self._copies and self._copier.takes(indicator(goal)):
            return self._copier.answers(goal)
        answers = self._compiler.answers(goal) if self._compiler else None
        if answers is None:
            return list(self._resolve(goal, location))
        if all(map(itemgetter(1), answers)):
            return answers
        atoms = self._builder.atoms(indicator(goal))
        facts = [atoms[args] for args, literal in answers if literal == CERTAIN]
        self._builder.rules += [Rule((atom,), (), None, location) for atom in facts]
        return [(args, literal or atoms[args]) for args, literal in answers]

    def _resolve(self, goal: Term, location: Location) -> Iterator[tuple[Row, int]]:
        body, outputs = goal, outer_variables([goal])
        if self._database.options.over_constants:
            outputs = variables(goal)
            body = join(",", range_over_constants(operands(goal, ","), outputs))
        for answer in self._resolver.solve(body, outputs, Site(goal, location)).answers.values():
            values = dict(zip(outputs, arguments(answer.term), strict=True))
            instance = questions.instance(Question(goal, location), values, answer.certain)
            yield arguments(instance), answer.atom or self._defined_by(location)

    def _solve(self, goal: Term, outputs: Sequence[Var], site: Site) -> Answers:
        """The values for which the body of a query's or of evidence's rule may hold, and their literals."""
        found = self._compiler.solutions(goal, outputs, site) if self._compiler and outputs else None
        if found is None:
            answers = self._resolver.solve(goal, outputs, site).answers.values()
            return [(arguments(answer.term), answer.atom) for answer in answers]
        return found

    def _defined_by(self, location: Location, *body: int) -> int:
        """An atom for an answer that has needed none until now."""
        atom = self._builder.new_atom()
        self._builder.rules.append(Rule((atom,), body, None, location))
        return atom
