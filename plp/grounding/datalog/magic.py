"""The supplementary magic-set rewrite: Datalog that computes what the queries demand and what is possible.

Every term becomes an integer. Every rule joins just two relations, which keeps the goals in their
written order: a guard such as `N > 0` runs before the division that it protects.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from typing import NamedTuple

from plp.grounding.database import Database
from plp.grounding.datalog.modes import IDENTITY, Method, Modes, Pattern, Plan, Step, is_fact, pattern_of
from plp.grounding.topdown.steps import Site
from plp.language.program import Clause
from plp.language.terms import Indicator, Term, Var, arguments, indicator, split_sign, variables

POOL = 100  # facts in one statement, which clingo reads three times faster than one each
MAX_PATTERNS = 2_000  # beyond these, calls are delegated: clingo is quick on data, but slow on many rules


class Symbols(dict[Term, int]):
    def __init__(self) -> None:
        self.terms: list[Term] = []

    def __missing__(self, term: Term) -> int:
        self[term] = number = len(self.terms)
        self.terms.append(term)
        return number


class Instances(NamedTuple):
    """A relation with a row for each ground instance of one branch of a clause."""

    relation: str
    clause: Clause
    columns: tuple[Var, ...]  # the clause's variables
    literals: tuple[tuple[Term, Pattern], ...]  # each with the relation that it is looked up in
    callbacks: int  # so many further columns hold the literals that the resolver returned


class _Body(NamedTuple):
    first: str  # the atom that holds what is demanded of it
    last: str  # the atom that holds its instances
    instances: Instances


@dataclass
class Datalog:
    symbols: Symbols = field(default_factory=Symbols)
    rules: list[str] = field(default_factory=list)
    delegated: list[tuple[Step, Site]] = field(default_factory=list)
    seeds: dict[Pattern, list[Term]] = field(default_factory=dict)
    relations: dict[Pattern, str] = field(default_factory=dict)
    instances: dict[Pattern, list[Instances]] = field(default_factory=dict)
    tables: dict[Indicator, str] = field(default_factory=dict)


class MagicSets:
    def __init__(self, database: Database, modes: Modes) -> None:
        self._database = database
        self._modes = modes
        self._datalog = Datalog()
        self._pending: list[Pattern] = []
        self._bodies: dict[object, _Body] = {}
        self._numbers = count()
        self._stated: set[str] = set()

    def rewrite(self, seeds: Iterable[Term]) -> Datalog:
        for seed in seeds:
            self._datalog.seeds.setdefault(pattern_of(seed, ()), []).append(seed)
        for pattern, asked in self._datalog.seeds.items():
            given = (compress(arguments(seed), pattern.bound) for seed in asked)
            self._facts(self._demand_relation(pattern), given)
        while self._pending:
            pattern = self._pending.pop()
            self._datalog.instances[pattern] = [
                self._clause(p, pattern) for p in self._modes.plans(pattern) or ()
            ]
        return self._datalog

    def _relation(self, pattern: Pattern) -> str:
        """The relation of a pattern's possible answers."""
        datalog, predicate = self._datalog, pattern.predicate
        if pattern not in datalog.relations:
            table, columns = self._table(predicate), [f"V{n}" for n in range(predicate[1])]
            datalog.relations[pattern] = name = (
                f"p{next(self._numbers)}" if self._modes.rules(predicate) else table
            )
            if name != table:
                datalog.rules.append(f"{_atom(name, columns)} :- {_atom(table, columns)}.")
            self._pending.append(pattern)
        return datalog.relations[pattern]

    def _table(self, predicate: Indicator) -> str:
        """The relation of a predicate's facts. Facts skip the rewrite."""
        if predicate not in self._datalog.tables:
            self._datalog.tables[predicate] = name = f"f{next(self._numbers)}"
            entries = self._database.own[predicate].entries
            self._facts(name, (arguments(e.head) for e in entries if is_fact(e.clause)))
        return self._datalog.tables[predicate]

    def _facts(self, relation: str, tuples: Iterable[Iterable[Term]]) -> None:
        """State all of a relation's facts, the first time that it is needed."""
        if relation in self._stated:
            return
        self._stated.add(relation)
        symbols = self._datalog.symbols
        rows = [",".join([str(symbols[term]) for term in terms]) for terms in tuples]
        pools = (";".join(rows[start : start + POOL]) for start in range(0, len(rows), POOL))
        self._datalog.rules += [f"{relation}({pool})." for pool in pools]

    def _clause(self, plan: Plan, pattern: Pattern) -> Instances:
        clause, head, rules = plan.entry.clause, plan.entry.head, self._datalog.rules
        names = {variable: f"V{n}" for n, variable in enumerate(clause.variables)}
        given = variables(*compress(arguments(head), pattern.bound))
        demand = self._demand(head, pattern, names)
        if len(clause.heads) == 1 and plan.steps:
            body = self._body(plan, given, demand, names)
        else:
            body = self._shared_body(plan, given, names)
            rules.append(f"{body.first} :- {demand}.")
        rules.append(f"{self._written(self._relation(pattern), arguments(head), names)} :- {body.last}.")
        return body.instances

    def _shared_body(self, plan: Plan, given: list[Var], names: dict[Var, str]) -> _Body:
        """The heads of a disjunction pool their demand, so that each instance is found only once."""
        key = plan.entry.clause, frozenset(given), tuple(step.goal for step in plan.steps)
        if key not in self._bodies:
            pooled = self._written(f"s{next(self._numbers)}", given, names)
            self._bodies[key] = self._body(plan, given, pooled, names)
        return self._bodies[key]

    def _body(self, plan: Plan, given: list[Var], first: str, names: dict[Var, str]) -> _Body:
        """Join the goals one by one to the first atom, which binds the given variables."""
        clause, columns, so_far = plan.entry.clause, given, first
        literals: list[tuple[Term, Pattern]] = []
        returned: list[str] = []
        for step in plan.steps:
            callee = pattern_of(split_sign(step.goal)[0], step.inputs)
            columns = columns + step.outputs
            if step.method is Method.DELEGATE or (step.method is Method.CALL and not self._takes(callee)):
                returned.append(f"L{len(returned)}")
                goal = self._callback(step, Site(plan.entry.head, clause.location), names, returned[-1])
            else:
                goal = self._goal(step, callee, names, so_far)
                literals += [(step.goal, callee)] if step.method in (Method.CALL, Method.ABSENT) else []
            joined = _atom(f"s{next(self._numbers)}", [names[variable] for variable in columns] + returned)
            self._datalog.rules.append(f"{joined} :- {so_far}, {goal}.")
            so_far = joined
        relation = so_far.partition("(")[0]
        return _Body(
            first, so_far, Instances(relation, clause, tuple(columns), tuple(literals), len(returned))
        )

    def _takes(self, pattern: Pattern) -> bool:
        relations = self._datalog.relations
        return pattern in relations or (
            len(relations) < MAX_PATTERNS and self._modes.plans(pattern) is not None
        )

    def _goal(self, step: Step, callee: Pattern, names: dict[Var, str], so_far: str) -> str:
        atom = split_sign(step.goal)[0]
        args = [self._term(arg, names) for arg in arguments(atom)]
        match step.method:
            case Method.COMPARE:
                return f"{args[0]} {IDENTITY[indicator(atom)[0]]} {args[1]}"
            case Method.CONSTANT:
                return f"{self._constants()}({args[0]})"
            case Method.ABSENT:
                self._relation(callee)
                args = [arg if is_bound else "_" for arg, is_bound in zip(args, callee.bound, strict=True)]
                return f"not {_atom(self._certain(callee.predicate), args)}"
        relation = self._relation(callee)
        if self._modes.rules(callee.predicate):
            self._datalog.rules.append(f"{self._demand(atom, callee, names)} :- {so_far}.")
        return _atom(relation, args)

    def _callback(self, step: Step, site: Site, names: dict[Var, str], literal: str) -> str:
        self._datalog.delegated.append((step, site))
        inputs = [str(len(self._datalog.delegated) - 1), *(names[variable] for variable in step.inputs)]
        outputs = "".join(f"{names[variable]}," for variable in step.outputs)
        return f"({outputs}{literal},) = {_atom('@solve', inputs)}"

    def _certain(self, predicate: Indicator) -> str:
        """The relation of a predicate's certain facts."""
        if self._modes.is_certain_table(predicate):
            return self._table(predicate)
        name = f"certain_{self._table(predicate)}"
        entries = self._database.own[predicate].entries
        self._facts(name, (arguments(e.head) for e in entries if not e.clause.labels))
        return name

    def _constants(self) -> str:
        self._facts("constant", ((constant,) for constant in self._database.constants))
        return "constant"

    def _demand(self, atom: Term, pattern: Pattern, names: dict[Var, str]) -> str:
        given = list(compress(arguments(atom), pattern.bound))
        return self._written(self._demand_relation(pattern), given, names)

    def _demand_relation(self, pattern: Pattern) -> str:
        return f"demand_{self._relation(pattern)}"

    def _written(self, relation: str, args: Sequence[Term], names: dict[Var, str]) -> str:
        return _atom(relation, [self._term(arg, names) for arg in args])

    def _term(self, term: Term, names: dict[Var, str]) -> str:
        return names[term] if type(term) is Var else str(self._datalog.symbols[term])


def _atom(relation: str, args: Sequence[str]) -> str:
    return f"{relation}({','.join(args)})" if args else relation
