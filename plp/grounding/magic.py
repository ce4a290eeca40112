"""The supplementary magic-set rewrite: Datalog that computes what the queries demand and what is possible.

Every term becomes an integer. Every rule joins just two relations, which keeps the goals in their
written order: a guard such as `N > 0` runs before the division that it protects.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from typing import NamedTuple

from plp.grounding.database import Database
from plp.grounding.modes import IDENTITY, Method, Modes, Pattern, Plan, Step, is_fact, pattern_of
from plp.grounding.steps import Site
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


@dataclass
class Datalog:
    symbols: Symbols = field(default_factory=Symbols)
    rules: list[str] = field(default_factory=list)
    delegated: list[tuple[Step, Site]] = field(default_factory=list)
    seeds: dict[Pattern, None] = field(default_factory=dict)
    relations: dict[Pattern, str] = field(default_factory=dict)
    instances: dict[Pattern, list[Instances]] = field(default_factory=dict)
    tables: dict[Indicator, str] = field(default_factory=dict)


class MagicSets:
    def __init__(self, database: Database, modes: Modes) -> None:
        self._database = database
        self._modes = modes
        self._datalog = Datalog()
        self._pending: list[Pattern] = []
        self._shared: dict[object, Instances] = {}
        self._numbers = count()
        self._has_constants = False

    def rewrite(self, seeds: Iterable[Term]) -> Datalog:
        for seed in seeds:
            pattern = pattern_of(seed, ())
            self._datalog.seeds[pattern] = None
            self._relation(pattern)
            self._datalog.rules.append(f"{self._demand(seed, pattern, {})}.")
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
            self._facts(name, (e.head for e in self._database.own[predicate].entries if is_fact(e.clause)))
        return self._datalog.tables[predicate]

    def _facts(self, relation: str, atoms: Iterable[Term]) -> None:
        symbols = self._datalog.symbols
        rows = [",".join([str(symbols[a]) for a in arguments(atom)]) for atom in atoms]
        pools = (";".join(rows[start : start + POOL]) for start in range(0, len(rows), POOL))
        self._datalog.rules += [f"{relation}({pool})." for pool in pools]

    def _clause(self, plan: Plan, pattern: Pattern) -> Instances:
        clause, head, rules = plan.entry.clause, plan.entry.head, self._datalog.rules
        names = {variable: f"V{n}" for n, variable in enumerate(clause.variables)}
        columns = [names[v] for v in variables(*compress(arguments(head), pattern.bound))]
        so_far = self._demand(head, pattern, names)
        literals: list[tuple[Term, Pattern]] = []
        returned: list[str] = []
        for step in plan.steps:
            atom = split_sign(step.goal)[0]
            callee = pattern_of(atom, step.inputs)
            columns += [names[variable] for variable in step.outputs]
            if step.method is Method.DELEGATE or (step.method is Method.CALL and not self._takes(callee)):
                returned.append(f"L{len(returned)}")
                goal = self._callback(step, Site(head, clause.location), names, returned[-1])
            else:
                goal = self._goal(step, callee, names, so_far)
                literals += [(step.goal, callee)] if step.method in (Method.CALL, Method.ABSENT) else []
            joined = _atom(f"s{next(self._numbers)}", columns + returned)
            rules.append(f"{joined} :- {so_far}, {goal}.")
            so_far = joined
        bound = tuple(variable for variable in clause.variables if names[variable] in columns)
        instances = self._instances(plan, bound, tuple(literals), len(returned))
        rules.append(f"{_atom(instances.relation, [names[v] for v in bound] + returned)} :- {so_far}.")
        rules.append(f"{self._written(self._relation(pattern), arguments(head), names)} :- {so_far}.")
        return instances

    def _instances(
        self, plan: Plan, columns: tuple[Var, ...], literals: tuple[tuple[Term, Pattern], ...], callbacks: int
    ) -> Instances:
        """The heads of a disjunction share one relation, so that each instance is read back only once."""
        recipe = plan.entry.clause, columns, literals, callbacks
        return self._shared.setdefault(recipe, Instances(f"i{next(self._numbers)}", *recipe))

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
        self._facts(name, (e.head for e in self._database.own[predicate].entries if not e.clause.labels))
        return name

    def _constants(self) -> str:
        if not self._has_constants:
            self._has_constants = True
            self._datalog.rules += [
                f"constant({self._datalog.symbols[c]})." for c in self._database.constants
            ]
        return "constant"

    def _demand(self, atom: Term, pattern: Pattern, names: dict[Var, str]) -> str:
        given = list(compress(arguments(atom), pattern.bound))
        return self._written(f"demand_{self._relation(pattern)}", given, names)

    def _written(self, relation: str, args: Sequence[Term], names: dict[Var, str]) -> str:
        return _atom(relation, [self._term(arg, names) for arg in args])

    def _term(self, term: Term, names: dict[Var, str]) -> str:
        return names[term] if type(term) is Var else str(self._datalog.symbols[term])


def _atom(relation: str, args: Sequence[str]) -> str:
    return f"{relation}({','.join(args)})" if args else relation
