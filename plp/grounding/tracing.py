"""The derivations of some queries with nothing left out: each instance of a clause, with all its goals.

Grounding drops the goals that are certain, and rewrites rules. So the queries are resolved again, as written,
by a resolver that notes what each goal came to. That stays small, since it may use only some outcomes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from compile.graphs.components import reachable
from compile.monitor import Monitor
from compile.program.ground import NO_HEAD, GroundProgram, Query, Rule
from plp.grounding.context import Context, Goals, Site
from plp.grounding.origins import Origins
from plp.grounding.topdown.resolver import Proving, Resolver, Way
from plp.grounding.topdown.tables import Answer, Condition, Table
from plp.grounding.topdown.unbound import instance_values
from plp.language.asking import read_goal
from plp.language.builtins.collecting import FOLD
from plp.language.builtins.registry import Builtin, Literals
from plp.language.printing import ARGUMENT, show
from plp.language.terms import NOT, Struct, Term, Var, arguments, indicator, operands, split_sign
from plp.language.unification import Bindings, substitute, variant_key, walk

GOAL_SECONDS, AT_ONCE = 1e-5, 1_000
_CONDITIONALS = {("$if", 3), ("->", 2), ("once", 1)}

MayPick = Callable[[int, int], bool]  # of a choice and an outcome


class _Premise(NamedTuple):
    """A goal that has succeeded: with an answer, or else as a built-in does, if these literals hold."""

    goal: Term
    answer: Answer | None = None
    literals: Literals = ()


class _Trace(NamedTuple):
    proving: Proving
    answer: Answer
    bindings: Bindings
    premises: list[_Premise]
    conditions: tuple[Condition, ...]
    choice: int | None


class _Tracer(Resolver):
    """Its premises ride along with the resolver's conditions.

    A goal under a negation must see every outcome. So built-ins are run by a tracer that leaves none out.
    """

    def __init__(
        self, origins: Origins, monitor: Monitor, traces: list[_Trace], may_pick: MayPick | None
    ) -> None:
        self._whole = _Tracer(origins, monitor, traces, None) if may_pick else self
        super().__init__(Context(origins.database, monitor), origins.builder, draws=origins.draws)
        self._traces, self._may_pick, self._enter, self._derive = traces, may_pick, self._derive, self._record
        self._goals = 0

    def _record(self, proving: Proving, bindings: Bindings, conditions: tuple[Any, ...]) -> Answer:
        choice, entry, place = None, proving.entry, proving.site.location
        if entry and (clause := entry.clause).labels:
            values = instance_values(self._builder.variables(clause), clause, bindings, place)
            choice = self._builder.choice(clause, values, place)
            if self._may_pick and not self._may_pick(choice, entry.position):
                return Answer(entry.head)
        own = tuple([c for c in conditions if type(c) is not _Premise])
        answer = self._enter(proving, bindings, own)
        premises = [c for c in conditions if type(c) is _Premise]
        self._traces.append(_Trace(proving, answer, dict(bindings), premises, own, choice))
        return answer

    def _way(self, goal: Term, answer: Answer, unknown: Sequence[tuple[int, Term]]) -> Way:
        return self._noting(super()._way(goal, answer, unknown), _Premise(goal, answer))

    def _run(
        self, builtin: Builtin, goal: Term, proving: Proving, later: Goals, bindings: Bindings
    ) -> Iterable[Way] | Table:
        while isinstance(ways := Resolver._run(self._whole, builtin, goal, proving, later, bindings), Table):
            if self._whole is self:
                return ways
            self._whole._agenda.run(ways)
        return (self._noting(way, *_premises(builtin, goal, way, bindings)) for way in ways)

    def _noting(self, way: Way, *premises: Any) -> Way:
        self._goals += 1
        if self._goals % AT_ONCE == 0:
            self.context.monitor.spend(GOAL_SECONDS * AT_ONCE)
        return way[0], (*way[1], *premises), way[2]

    def _can_absorb(self, proving: Proving, goal: Term, bindings: Bindings) -> bool:
        """Only the library's steps may be skipped."""
        return proving.site.in_library and super()._can_absorb(proving, goal, bindings)


def _premises(builtin: Builtin, goal: Term, way: Any, bindings: Bindings) -> list[_Premise]:
    """A control construct is no premise. The goals that it runs are, and so is its condition."""
    _, literals, goals = way
    if builtin.predicate not in _CONDITIONALS:
        return [] if (goals and not literals) or goal == "true" else [_Premise(goal, None, literals)]
    test, *branches = (walk(argument, bindings) for argument in arguments(goal))
    if len(branches) == 2 and goals[0] == branches[1]:
        return [_Premise(goal if branches[0] == branches[1] else Struct(NOT, (test,)), None, literals)]
    return [_Premise(test, None, literals)] if literals else list(map(_Premise, operands(test, ",")))


class Untraced:
    """In place of `Traced`, for what clingo has ground. Its certain goals and its variables are gone."""

    def __init__(self, ground: GroundProgram) -> None:
        self.certain: set[int] = set()
        asked = [Query(query.name, root) for root, query in enumerate(ground.queries, ground.atom_count + 1)]
        roots = (Rule((new.atom,), (old.atom,)) for new, old in zip(asked, ground.queries, strict=True))
        count = ground.atom_count + len(asked)
        self.program = GroundProgram(count, ground.names, [*ground.rules, *roots], ground.choices, asked)

    def name(self, atom: int) -> str | None:
        return self.program.names.get(atom)

    def bindings(self, rule: Rule) -> dict[str, str]:
        return {}


class Traced:
    """A ground `program` with an atom for every goal, even a built-in, and a rule for every instance.

    It is of the queries with these names. An outcome that `may_pick` rejects is left out, unless a negation,
    a condition or a collected list reads it.
    """

    def __init__(self, origins: Origins, queries: Iterable[str], may_pick: MayPick, monitor: Monitor) -> None:
        self.certain: set[int] = set()  # the atoms that rest on no choice
        self._origins, self._new_atom = origins, origins.builder.new_atom
        self._terms, self._atoms = dict[int, Term](), dict[tuple[Term, Literals, bool], int]()
        self._traces = defaultdict[int, list[_Trace]](list)  # by atom
        self._first: dict[
            Term, _Trace
        ] = {}  # of each certain answer: all its premises were derived before it
        self._built_in: dict[int, list[Rule]] = {}
        traces, texts = list[_Trace](), {origins.as_written(q.name): q.name for q in origins.program.queries}
        tracer, roots, asked = _Tracer(origins, monitor, traces, may_pick), dict[Table, int](), list[Query]()
        for name in queries:
            goal, _, location = read_goal(texts[name], "<query>")
            # The query gets a table that no other goal shares.
            table = tracer.solve(Struct(",", ("true", goal)), [], Site(goal, location))
            asked.append(Query(name, roots.setdefault(table, self._new_atom())))
        origins.draws.finish()
        self._ground = origins.builder.program(keeps_choices=True)
        for trace in traces:
            self._file(trace, roots)
        self._instances: dict[Rule, _Trace | None] = {}
        reachable(roots.values(), self._define)
        self.program = GroundProgram(self._new_atom(), {}, list(self._instances), self._ground.choices, asked)

    def name(self, atom: int) -> str | None:
        """The atom's goal, unless that is only a part of plp's own workings."""
        if atom in self._terms:
            return self._origins.name(self._terms[atom])
        name = self._origins.draw(atom) or self._ground.names.get(atom)
        return None if name and name.startswith(NOT) else name  # its goals are plainer than a double negation

    def bindings(self, rule: Rule) -> dict[str, str]:
        """The values of the named variables of a rule's clause."""
        if not ((trace := self._instances[rule]) and trace.proving.entry and rule.location):
            return {}
        named = (v for v in trace.proving.entry.clause.variables if not v.name.startswith("_"))
        values = {variable.name: substitute(variable, trace.bindings) for variable in named}
        return {name: show(value, ARGUMENT) for name, value in values.items() if type(value) is not Var}

    def _file(self, trace: _Trace, roots: Mapping[Table, int]) -> None:
        table, answer = trace.proving.table, trace.answer
        if table in roots:
            self._traces[roots[table]].append(trace)
        elif answer.certain:
            if trace.choice is None and not trace.conditions:
                self._first.setdefault(variant_key(answer.term), trace)
        elif trace.choice is not None or trace.conditions != (
            answer.atom,
        ):  # or else it has borrowed the atom
            self._traces[answer.atom].append(trace)
            self._terms[answer.atom] = answer.term

    def _define(self, atom: int) -> list[int]:
        """Add an atom's rules, and give the atoms that they read."""
        rules: dict[Rule, _Trace | None]
        if atom in self._traces:
            instances: dict[object, tuple[Rule, _Trace]] = {}
            for trace in self._traces[atom]:
                rule = self._rule(atom, trace)
                if (key := (rule.body, rule.choice, rule.location)) in instances:  # a head that is repeated
                    rule = rule._replace(heads=tuple(map(max, rule.heads, instances[key][0].heads)))
                instances[key] = rule, trace
            rules = dict(instances.values())
        else:
            made = self._origins.program if atom <= self._origins.program.atom_count else self._ground
            rules = dict.fromkeys(self._built_in.get(atom) or [*made.definitions.get(atom, ())])
        self._instances |= rules
        return [abs(goal) for rule in rules for goal in rule.body]

    def _rule(self, atom: int, trace: _Trace) -> Rule:
        _, entry, site = trace.proving
        for premise in trace.premises:
            if indicator(premise.goal)[0] == FOLD:  # its list only stands for those with the same measures
                trace.bindings.pop(cast(Var, arguments(premise.goal)[-1]), None)
        body = tuple([self._literal(premise, trace) for premise in trace.premises])
        places = range(len(entry.clause.heads)) if entry else ()
        heads = (
            tuple([atom if place == entry.position else NO_HEAD for place in places]) if entry else (atom,)
        )
        return Rule(heads, body, trace.choice, site.location if entry and not site.in_library else None)

    def _literal(self, premise: _Premise, trace: _Trace) -> int:
        goal, answer, literals = premise
        if answer and not answer.certain:
            return answer.atom
        goal = answer.term if answer else substitute(goal, trace.bindings)
        inner, is_positive = split_sign(goal)
        if (
            len(literals) == 1
            and (literals[0] > 0) == is_positive
            and self._terms.get(abs(literals[0])) == inner
        ):
            return literals[0]
        is_shown = bool(answer) or not trace.proving.site.in_library
        if (key := (variant_key(goal), literals, is_shown)) not in self._atoms:
            atom = self._atoms[key] = self._new_atom()
            self._terms |= {atom: goal} if is_shown else {}
            self.certain.update(() if literals else [atom])
            if not literals and key[0] in self._first:
                self._traces[atom].append(self._first[key[0]])
            else:
                self._built_in[atom] = [Rule((atom,), literals)]
        return self._atoms[key]
