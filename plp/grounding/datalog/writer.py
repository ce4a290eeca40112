"""A plan as Python: a loop for each goal that has several solutions, and at the centre, a ground rule.

For `path(X,Y) :- edge(X,Z), path(Z,Y)`, called with X bound, it writes in effect:

    def start(x, table, consumers):
        for row in edges_by_first_column.get(x, ()):
            _, z = edges[row]
            paths.consume(z, resume, (table, consumers, x, literal_of(row)))

    def resume(values, y, path):
        table, consumers, x, edge = values
        if y not in table:
            enter(table, consumers, y, atoms[x, y])
        emit([table[y], edge, path])
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from plp.grounding.auxiliary import BEFORE, PARTIAL
from plp.grounding.builder import Builder, Facts
from plp.grounding.context import Site
from plp.grounding.datalog.chains import Chain, NumberChain
from plp.grounding.datalog.plans import IDENTITY, ORDER, Call, Method, Pattern, Plan, Search, Step
from plp.grounding.datalog.python import PythonText, as_key, as_tuple, comparison_or, value_or
from plp.grounding.datalog.tables import Delegated, Start, Tables, packed
from plp.grounding.growth import Growth
from plp.grounding.topdown.resolver import Resolver
from plp.language.goals import ARITHMETIC_TESTS
from plp.language.terms import Indicator, Struct, Term, Var, arguments, indicator, split_list, variables
from plp.language.unification import substitute


class Environment(NamedTuple):
    """What the functions of one grounding refer to."""

    builder: Builder
    resolver: Resolver
    growth: Growth
    tables: Mapping[Pattern, Tables]
    only_facts: Callable[[Indicator], Facts | None]  # a predicate's facts, if they are all that it has
    chains: list[Chain | NumberChain]  # which are to be finished


def write_facts(facts: Facts, pattern: Pattern, environment: Environment, site: Site) -> Start:
    """The function that enters the facts that match a call in its table."""
    call, inputs, outputs = pattern.example()
    writer = _Writer(environment.tables[pattern], environment, site)
    writer.source.unpack(inputs, "key")
    literal = writer.scan(facts, call, inputs, environment.resolver.context.keeps(pattern.predicate))
    writer.source.add(f"{writer.enter}(table, consumers, {writer.key(outputs)}, {literal or 0})")
    start: Start = writer.source.function()
    return start


def write_plan(plan: Plan, pattern: Pattern, environment: Environment, atoms: Mapping[Any, int]) -> Start:
    """The function that enters a plan's answers in a call's table, and emits their rules for these atoms."""
    writer = _Writer(environment.tables[pattern], environment, plan.site, plan.is_kept)
    writer.source.unpack(plan.inputs, "key")
    terms, values = plan.among
    is_given = set(variables(*terms)).issubset(variables(*plan.inputs))
    if terms and is_given:
        writer.source.fail_if(f"{writer.key(terms)} not in {writer.source.refer(set(map(packed, values)))}")
    for step in plan.steps:
        writer.source.keep_shallow()
        writer.solve(step)
    if plan.derives_all:
        writer.derive_all(plan, atoms)
    else:
        if not is_given:
            writer.take_values(plan)
        writer.derive(plan, atoms)
    start: Start = writer.source.function()
    return start


class _Writer:
    def __init__(self, tables: Tables, environment: Environment, site: Site, is_kept: bool = False) -> None:
        growth, self._is_kept = environment.growth, is_kept
        self.source = PythonText(growth.structures, partial(growth.structure, site.head, site.location))
        self.enter = self.source.refer(tables.agenda.enter)
        self._tables, self._environment, self._site = tables, environment, site
        self._literals: list[str] = []  # expressions, so that a fact gets its atom only if the body succeeds

    def key(self, terms: Sequence[Term]) -> str:
        return as_key([self.source.build(term) for term in terms])

    def solve(self, step: Step) -> None:
        match step.method, step.call:
            case Method.CALL, Call() as call:
                self._call(step, call)
            case Method.NEGATE, Call() as call:
                self._negate(call)
            case Method.SEARCH, Call() as call if step.search:
                self._search(step.search, call, step.outputs)
            case Method.RANGE, Call() as call:
                self._range(step, call)
            case Method.ASSUME, _:
                self._literals.append(self.source.build(arguments(step.goal)[0]))
            case Method.MATCH, _:
                left, right = arguments(step.goal)
                wanted, given = (left, right) if set(step.outputs) & set(variables(left)) else (right, left)
                self.source.match(wanted, self.source.build(given))
            case Method.TEST, _:
                self.source.fail_if(f"not {self._test(step.goal, step)}")
            case Method.EVALUATE, _:
                self._evaluate(step)
            case Method.COUNT, _:
                self._count(step)
            case Method.MEMBER, _:
                (item, items), value = arguments(step.goal), self.source.fresh()
                self.source.loop(value, f"{self.source.refer(_members)}({self.source.build(items)})")
                self.source.match(item, value)
            case _:
                self._answers(self._delegated(step), step.outputs, is_certain=False)

    def scan(self, facts: Facts, goal: Term, bound: list[Var], named: bool = False) -> str | None:
        """Loop over the facts that match a goal. The result is Python for a fact's literal, if any."""
        source, args = self.source, arguments(goal)
        columns = tuple(i for i, arg in enumerate(args) if set(variables(arg)).issubset(bound))
        key, row = self.key([args[column] for column in columns]), source.fresh()
        source.loop(row, f"{source.refer(facts.index(columns).get)}({key}, ())")
        wanted = [None if column in columns else arg for column, arg in enumerate(args)]
        source.unpack(wanted, f"{source.refer(facts.rows)}[{row}]", as_tuple)
        if facts.is_certain and not named:
            return None
        first_time = source.refer(facts.atom if named else facts.literal)
        return f"({source.refer(facts.atoms)}[{row}] or {first_time}({row}))"

    def _call(self, step: Step, call: Call) -> None:
        source = self.source
        if facts := self._environment.only_facts(call.pattern.predicate):
            # A certain fact may also be written with a probability, and their one atom needs both rules.
            named = self._environment.resolver.context.keeps(call.pattern.predicate)
            literal = self.scan(facts, step.goal, step.inputs, named)
            self._literals += [literal] if literal else []
            return
        callee, key = self._environment.tables[call.pattern], self.key(call.inputs)
        if callee.agenda is not self._tables.agenda:
            self._answers(f"{source.refer(callee)}[{key}]", call.outputs, callee.is_certain)
            return
        self._name_literals()
        source.suspend(f"{source.refer(callee.consume)}({key}, {{resume}}, {{values}})")
        source.unpack(call.outputs, "answer")
        self._literals += [] if callee.is_certain else [source.assign("literal")]

    def _search(self, search: Search, call: Call, outputs: list[Var]) -> None:
        source, environment = self.source, self._environment
        rows, rest = environment.tables[call.pattern], environment.tables[search.rest.pattern]
        environment.chains.append(
            Chain(search, rows, rest, environment.builder, environment.resolver.context, self._site)
        )
        others = as_tuple([source.build(term) for term in search.others])
        table = f"{source.refer(environment.chains[-1].answers)}({self.key(call.inputs)}, {others})"
        self._answers(table, outputs, rows.is_certain and rest.is_certain)

    def _range(self, step: Step, call: Call) -> None:
        source, environment, rest = self.source, self._environment, self._environment.tables[call.pattern]
        environment.chains.append(
            NumberChain(rest, environment.builder, environment.resolver.context, self._site)
        )
        inputs = as_tuple([source.build(term) for term in call.inputs[:-1]])
        low, high = map(source.build, arguments(step.goal)[:2])
        table = f"{source.refer(environment.chains[-1].answers)}({inputs}, {low}, {high})"
        self._answers(table, step.outputs, rest.is_certain)

    def _answers(self, table: str, outputs: list[Var], is_certain: bool) -> None:
        """Loop over a complete table. With no outputs, look up its one answer."""
        answer = self.source.bind(outputs)
        if not outputs:
            literal = self.source.assign(f"{table}.get({answer})")
            self.source.fail_if(f"{literal} is None")
            self._literals += [] if is_certain else [literal]
        elif is_certain:
            self.source.loop(answer, table)
        else:
            self._literals.append(self.source.fresh())
            self.source.loop(f"{answer}, {self._literals[-1]}", f"{table}.items()")

    def _negate(self, call: Call) -> None:
        source, callee = self.source, self._environment.tables[call.pattern]
        args = [source.build(arg) for arg in call.inputs]
        if callee.agenda is self._tables.agenda:
            atom = (
                f"{source.refer(self._environment.builder.atoms(call.pattern.predicate))}[{as_tuple(args)}]"
            )
            literal = source.assign(f"{source.refer(callee.suppose)}({as_key(args)}, {atom})")
        else:
            literal = source.assign(f"{source.refer(callee)}[{as_key(args)}].get(())")
        source.fail_if(f"{literal} == 0")
        self._literals += [] if callee.is_certain else [source.assign(f"-({literal} or 0)")]

    def _delegated(self, step: Step) -> str:
        """Python for the resolver's table of a goal. It also words the errors of arithmetic."""
        tables = Delegated(step, self._site, self._environment.resolver, self._is_kept)
        return f"{self.source.refer(tables)}[{self.key(step.inputs)}]"

    def _test(self, goal: Term, step: Step) -> str:
        assert type(goal) is Struct
        if len(goal.args) == 1:
            return f"(not {self._test(goal.args[0], step)})"
        if indicator(goal) in ARITHMETIC_TESTS:
            return comparison_or(goal, self._delegated(step._replace(goal=goal)), self.source)
        (left, right), order = map(self.source.build, goal.args), self._environment.resolver.context.order
        if indicator(goal) in IDENTITY:
            return f"({left} {'==' if IDENTITY[indicator(goal)] else '!='} {right})"
        if goal.name == BEFORE:
            return f"({(rank := self.source.refer(order.rank))}[{left}] < {rank}[{right}])"
        compare = self.source.refer(partial(order.compare, self._site.location))
        return f"({compare}({left}, {right}) {ORDER[indicator(goal)]} 0)"

    def _evaluate(self, step: Step) -> None:
        source, growth, (target, expression) = self.source, self._environment.growth, arguments(step.goal)
        if indicator(step.goal)[0] == PARTIAL:
            instance = source.refer(partial(_instance, expression, step.inputs))
            unevaluated = f"{instance}({', '.join(map(source.build, step.inputs))})"
            source.match(target, source.assign(value_or(expression, unevaluated, source)))
            return
        result = target if type(target) is Var and step.outputs else Var("_")
        general = Step(Method.DELEGATE, Struct("is", (result, expression)), variables(expression), [result])
        value = source.assign(value_or(expression, f"next(iter({self._delegated(general)}))", source))
        count = partial(growth.computed, clause_head=self._site.head, location=self._site.location)
        source.add(f"if {value} not in {source.refer(growth.numbers)}: {source.refer(count)}({value})")
        source.match(target, value)

    def _count(self, step: Step) -> None:
        source, growth = self.source, self._environment.growth
        if step.outputs:
            ends = ", ".join(map(source.build, arguments(step.goal)[:2]))
            numbers = source.assign(f"{source.refer(growth.between)}({ends})")
            table = f"({self._delegated(step)} if {numbers} is None else {numbers})"
            self._answers(table, step.outputs, is_certain=True)
        else:
            low, high, value = map(source.build, arguments(step.goal))
            are_whole = f"type({low}) is type({high}) is type({value}) is int"
            source.fail_if(f"not ({low} <= {value} <= {high} if {are_whole} else {self._delegated(step)})")

    def _name_literals(self) -> None:
        self._literals = [
            text if text.isidentifier() else self.source.assign(text) for text in self._literals
        ]

    def derive(self, plan: Plan, atoms: Mapping[Any, int]) -> None:
        """Enter the answer. Unless it is certain, emit the rule that derives it."""
        source, clause, keeps = self.source, plan.entry.clause, plan.is_kept
        source.add(f"answer = {self.key(plan.outputs)}", "head = table.get(answer)")
        source.fail_if("head == 0")
        self._name_literals()
        enter_certain = f"{self.enter}(table, consumers, answer, 0)"
        if self._tables.is_certain or not (self._literals or clause.labels or keeps):
            source.add(enter_certain)
            return
        if not clause.labels and not keeps:
            source.fail_if(f"not ({' or '.join(self._literals)})", enter_certain)
        self._enter_atom("head is None", plan.head, atoms)
        self._emit(plan)

    def derive_all(self, plan: Plan, atoms: Mapping[Any, int]) -> None:
        """Emit a disjunction's rule, and enter an answer for each value of its merged head."""
        self._name_literals()
        self._emit(plan)
        self.take_values(plan)
        self.source.add(f"answer = {self.key(plan.outputs)}")
        self._enter_atom("answer not in table", plan.head, atoms)

    def take_values(self, plan: Plan) -> None:
        terms, values = plan.among
        if variables(*chain(*values)):
            rows = as_tuple(list(map(self.key, values)))
        else:
            rows = self.source.refer(list(map(packed, values)))
        self.source.loop(row := self.source.fresh(), rows)
        self.source.unpack(terms, row)

    def _enter_atom(self, if_new: str, head: Term, atoms: Mapping[Any, int]) -> None:
        own = self._atom(head, atoms)
        if self._tables.is_recursive:
            self.source.add(f"if {if_new}: {self.enter}(table, consumers, answer, head := {own})")
        else:
            self.source.add(f"if {if_new}: table[answer] = head = {own}")

    def _emit(self, plan: Plan) -> None:
        source, clause, builder = self.source, plan.entry.clause, self._environment.builder
        row = list(self._literals)
        if clause.labels:
            values = as_tuple([source.build(term) for term in plan.chosen])
            only = partial(builder.ground_choice, clause, clause.location)
            choice = (
                f"{source.refer(builder.choices(clause))}[{values}]"
                if plan.chosen
                else f"{source.refer(only)}()"
            )
            row.append(source.assign(choice))
        batch = builder.batch(clause.location, len(plan.heads), len(self._literals), bool(clause.labels))
        computed = sum(bool(variables(*values)) for values in plan.among[1])
        self._tables.agenda.batches.append((batch, max(1, computed)))
        emit = source.refer(batch.values.fromlist)
        if len(plan.heads) == 1:
            source.add(f"{emit}([{', '.join(['head', *row])}])")
            return
        # Each head of a disjunction finds the same instance.
        heads = [self._atom(head, builder.atoms(indicator(head))) for head in plan.heads]
        instance, emitted = source.assign(as_key(row)), source.refer(builder.choices(clause).emitted)
        source.add(
            f"if {instance} not in {emitted}:",
            f"    {emitted}.add({instance})",
            f"    {emit}([{', '.join([*heads, *row])}])",
        )

    def _atom(self, term: Term, atoms: Mapping[Any, int]) -> str:
        return f"{self.source.refer(atoms)}[{as_tuple([self.source.build(arg) for arg in arguments(term)])}]"


def _instance(term: Term, unknowns: Sequence[Var], *values: Term) -> Term:
    return substitute(term, dict(zip(unknowns, values, strict=True)))


def _members(items: Term) -> Iterable[Term]:
    return dict.fromkeys(split_list(items)[0])
