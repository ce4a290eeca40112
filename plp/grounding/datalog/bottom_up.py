"""Grounding with clingo: run the magic-set rewrite, and read the ground rules off its least model."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from compile.graphs.components import reachable
from compile.program.ground import Rule
from plp.grounding.builder import AtomKey, Builder
from plp.grounding.database import Database
from plp.grounding.datalog.gringo import LeastModel, Row
from plp.grounding.datalog.magic import Instances, MagicSets
from plp.grounding.datalog.modes import Modes, OpenAnswer, Pattern, Step, is_fact, pattern_of
from plp.grounding.topdown.resolver import Resolver
from plp.grounding.topdown.steps import Site
from plp.grounding.topdown.tables import CERTAIN
from plp.language.goals import ARITHMETIC
from plp.language.terms import Struct, Term, Var, arguments, compound, indicator, is_ground, split_sign
from plp.language.unification import Bindings, substitute

_DIRECT = ARITHMETIC | {("=", 2), ("=..", 2)}


class BottomUp:
    """Grounds what the seeds demand. The seeds are function-free atoms whose patterns `modes` accepts."""

    def __init__(
        self, seeds: Sequence[Term], database: Database, modes: Modes, resolver: Resolver, builder: Builder
    ) -> None:
        self._resolver = resolver
        self._steps = resolver.steps
        self._builder = builder
        self._datalog = datalog = MagicSets(database, modes).rewrite(seeds)
        self._uncertain = self._uncertain_patterns(modes)
        read = {i: None for p, found in datalog.instances.items() if p in self._uncertain for i in found}
        shown = {instances.relation: len(instances.columns) + instances.callbacks for instances in read}
        shown |= {datalog.relations[pattern]: pattern.predicate[1] for pattern in datalog.seeds}
        self._model = LeastModel(datalog.rules, shown, self._solve)
        self._answers = cache(self._read_answers)
        for predicate in {
            pattern.predicate: None for pattern in datalog.relations if pattern in self._uncertain
        }:
            for clause in {entry.clause: None for entry in database.own[predicate].entries}:
                if is_fact(clause):
                    builder.add_ground_clause(clause)
        for instances in read:
            builder.rules += self._rules(instances)

    def answers(self, seed: Term) -> list[tuple[Term, int]]:
        """The possible instances of a seed's pattern that agree with its constants, and their atoms."""
        pattern = pattern_of(seed, ())
        if is_ground(seed) and pattern in self._uncertain:
            return [(seed, self._builder.atom(seed))]
        found = self._answers(pattern).get(tuple(filter(is_ground, arguments(seed))), [])
        answers = [(term, self._builder.atom(term)) for term in found]
        if pattern not in self._uncertain:
            self._builder.rules += [Rule((atom,), ()) for _, atom in answers]
        return answers

    def _read_answers(self, pattern: Pattern) -> dict[tuple[Term, ...], list[Term]]:
        name, terms = pattern.predicate[0], self._datalog.symbols.terms
        given = [position for position, is_bound in enumerate(pattern.bound) if is_bound]
        found: dict[tuple[Term, ...], list[Term]] = {}
        for row in self._model.rows(self._datalog.relations[pattern]):
            args = [terms[symbol] for symbol in row]
            found.setdefault(tuple([args[position] for position in given]), []).append(compound(name, args))
        return found

    def _solve(self, number: int, inputs: Row) -> Iterator[Row]:
        (step, site), symbols = self._datalog.delegated[number], self._datalog.symbols
        bindings = {
            variable: symbols.terms[symbol] for variable, symbol in zip(step.inputs, inputs, strict=True)
        }
        if indicator(step.goal) in _DIRECT and self._steps.is_primitive(indicator(step.goal)):
            yield from self._compute(step, site, bindings)
            return
        table = self._resolver.solve(substitute(step.goal, bindings), step.outputs, site)
        if table.impure or not all(is_ground(answer.term) for answer in table.answers.values()):
            raise OpenAnswer
        for answer in table.answers.values():
            yield *(symbols[value] for value in arguments(answer.term)), answer.atom

    def _compute(self, step: Step, site: Site, bindings: Bindings) -> Iterator[Row]:
        """Solve a built-in without the resolver, whose table would cost more than the arithmetic."""
        goal, symbols = substitute(step.goal, bindings), self._datalog.symbols
        for solution in self._steps.solve(step.goal, goal, (step.goal, site, None), bindings):
            values = [substitute(variable, solution) for variable in step.outputs]
            for value in values:
                if not is_ground(value):
                    raise OpenAnswer
                if type(value) is Struct and value not in symbols:
                    self._steps.growth.constructed(site.head, site.location)
            yield *[symbols[value] for value in values], CERTAIN

    def _uncertain_patterns(self, modes: Modes) -> set[Pattern]:
        """The patterns whose answers may be false in some world. The others need no ground rules."""
        callers: dict[Pattern, list[Pattern]] = {}
        sources = []
        for pattern, found in self._datalog.instances.items():
            if not modes.is_certain_table(pattern.predicate) or any(map(self._is_uncertain, found)):
                sources.append(pattern)
            for instances in found:
                for _, callee in instances.literals:
                    callers.setdefault(callee, []).append(pattern)
        return set(reachable(sources, lambda pattern: callers.get(pattern, ())))

    def _is_uncertain(self, instances: Instances) -> bool:
        return bool(instances.clause.labels or instances.callbacks)

    def _rules(self, instances: Instances) -> Iterator[Rule]:
        relation, clause, columns, literals, _ = instances
        builder, atoms, terms = self._builder, self._builder.atoms, self._datalog.symbols.terms
        width = len(columns)
        constants: list[Any] = []
        heads = [_key_maker(head, columns, constants) for head in clause.heads]
        signed = [split_sign(literal) for literal, callee in literals if callee in self._uncertain]
        body = [(1 if positive else -1, _key_maker(atom, columns, constants)) for atom, positive in signed]
        chosen = [columns.index(variable) for variable in builder.variables(clause)] if clause.labels else []
        for row in self._model.rows(relation):
            values = [terms[symbol] for symbol in row[:width]] + constants
            choice = None
            if clause.labels:
                choice = builder.choice(clause, tuple([values[column] for column in chosen]), clause.location)
            conditions = [sign * atoms[key(values)] for sign, key in body]
            conditions += filter(None, row[width:])
            yield Rule(
                tuple([atoms[key(values)] for key in heads]), tuple(conditions), choice, clause.location
            )


def _key_maker(atom: Term, columns: Sequence[Var], constants: list[Any]) -> Callable[[list[Any]], AtomKey]:
    """A function from a row's values, followed by `constants`, to the key of the atom's instance."""
    if type(atom) is not Struct:
        return lambda _: (atom,)
    positions = []
    for part in (indicator(atom)[0], *atom.args):
        positions.append(columns.index(part) if type(part) is Var else len(columns) + len(constants))
        constants += [] if type(part) is Var else [part]
    return itemgetter(*positions)
