"""What the compiled clauses share while they run: the answers to each call, and the work that waits.

A table maps each answer of a call to the literal that says when it holds. Keys and answers are tuples of
terms, except that a single term stands for itself.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from compile.errors import PlpError
from compile.program.ground import Rule
from plp.grounding.builder import CERTAIN, Builder, RuleBatch
from plp.grounding.context import Site
from plp.grounding.datalog.plans import Step
from plp.grounding.growth import Growth
from plp.grounding.topdown.resolver import Resolver
from plp.language.arithmetic import compute, evaluate
from plp.language.builtins.numbers import COMPARISONS
from plp.language.goals import ARITHMETIC
from plp.language.terms import Struct, Term, arguments, indicator, is_ground
from plp.language.unification import Bindings, substitute

STEPS_PER_CHECK = 256

Table: TypeAlias = dict[Any, int]
# The rest of a clause. It takes the values that it had reached, then an answer and that answer's literal.
Resume: TypeAlias = Callable[[Any, Any, int], None]
Consumers: TypeAlias = list[tuple[Resume, Any]]
Start: TypeAlias = Callable[[Any, Table, Sequence[tuple[Resume, Any]]], None]  # a clause, called with a key


class NeedsResolver(Exception):
    """A delegated goal did what these tables cannot express, such as to leave a variable open."""


def packed(terms: Sequence[Term]) -> Any:
    return terms[0] if len(terms) == 1 else tuple(terms)


def unpacked(key: Any, count: int) -> tuple[Term, ...]:
    return (key,) if count == 1 else key


class Agenda:
    """The unfinished work of one set of patterns that call each other."""

    def __init__(self, builder: Builder, growth: Growth) -> None:
        self.batches: list[tuple[RuleBatch, int]] = []  # each with the steps that one of its rules counts for
        self.blamed: Site | None = None
        self.waiting: dict[int, Consumers] = {}  # for each incomplete table, by its id
        self.steps = self.next_check = self._made = 0
        self._before: int | None = None  # the work that had been done at the first check of this run
        self._builder, self._growth = builder, growth
        # Certain answers go first, so that no rule is built for what turns out to hold in every world.
        self.certain: deque[tuple[Resume, Any, Any, int]] = deque()
        self._uncertain: deque[tuple[Resume, Any, Any, int]] = deque()

    def enter(self, table: Table, consumers: Consumers, answer: Any, literal: int) -> None:
        """Record an answer, and pass it on if it is new or has just become certain."""
        known = table.get(answer)
        if known is None or (known and not literal):
            if known:
                self.affirm(known, answer, literal)
            table[answer] = literal
            for resume, values in consumers:
                (self._uncertain if literal else self.certain).append((resume, values, answer, literal))

    def affirm(self, atom: int, _: Any, literal: int) -> None:
        """Make an atom a fact if its answer is certain, since rules may already read it."""
        if literal == CERTAIN:
            self._builder.rules.append(Rule((atom,), ()))

    def run(self) -> None:
        """Complete every table."""
        certain, uncertain = self.certain, self._uncertain
        self.steps, self.next_check, self._made, self._before = 0, STEPS_PER_CHECK, self._growth.made, None
        while queue := certain or uncertain:
            resume, values, answer, literal = queue.popleft()
            resume(values, answer, literal)
            self.steps += 1
            if self.steps >= self.next_check:
                self.check()
        self.waiting.clear()

    def check(self) -> None:
        """Stop a recursion that has worked too long. One that makes no more new terms must end by itself."""
        self.next_check = self.steps + STEPS_PER_CHECK
        work = self.steps + self._growth.work + sum(len(batch) * steps for batch, steps in self.batches)
        self._before = work if self._before is None else self._before
        if self._growth.made > self._made and self.blamed:
            self._made, waiting = self._growth.made, len(self.certain) + len(self._uncertain)
            self._growth.check_work(work - self._before + waiting, self.blamed.head, self.blamed.location)


class Tables(dict[Any, Table]):
    """The tables of one pattern, by the values that its calls supply. Looking one up completes it."""

    def __init__(self, agenda: Agenda, is_recursive: bool, is_certain: bool) -> None:
        self.agenda = agenda
        self.is_certain = is_certain  # whether every answer holds in every world
        self.clauses: list[Start] = []
        self.candidates: Callable[[Any], Sequence[Start]] | None = None  # for a key, if they are indexed
        self.shortcut: Callable[[Any], Table | None] | None = None  # for calls from outside the recursion
        self.is_recursive = is_recursive

    def __missing__(self, key: Any) -> Table:
        if self.shortcut and (table := self.shortcut(key)) is not None:
            self[key] = table
            return table
        if self.is_recursive:
            table = self._open(key)
            self.agenda.run()
            return table
        table = self[key] = {}
        for clause in self.candidates(key) if self.candidates else self.clauses:
            clause(key, table, ())
        return table

    def index(self, inputs: Sequence[Sequence[Term]]) -> None:
        """Given what each clause matches a key with, let a call try only those that have its constant."""
        columns = list(zip(*inputs, strict=True))
        position = max(range(len(columns)), key=lambda n: len(set(filter(is_ground, columns[n]))))
        general: list[Start] = []
        by_value: dict[Term, list[Start]] = {value: [] for value in columns[position] if is_ground(value)}
        for clause, value in zip(self.clauses, columns[position], strict=True):
            for clauses in [by_value[value]] if is_ground(value) else [general, *by_value.values()]:
                clauses.append(clause)
        self.candidates = lambda key: by_value.get(unpacked(key, len(columns))[position], general)

    def consume(self, key: Any, resume: Resume, values: Any) -> None:
        """Call from within the recursion: resume the caller with each answer, now and as more are found."""
        table, agenda = self.get(key), self.agenda
        if table is None:
            table = self._open(key)
        consumers = agenda.waiting.get(id(table))
        if consumers is not None:
            consumers.append((resume, values))
        if table:
            agenda.steps += len(table)
            if agenda.steps >= agenda.next_check:
                agenda.check()
            for answer, literal in table.items() if consumers is None else list(table.items()):
                resume(values, answer, literal)

    def suppose(self, key: Any, atom: int) -> int:
        """The literal of a ground call that is negated within the recursion, and so may yet be undecided."""
        if key in self and self[key].get(()) == CERTAIN:
            return CERTAIN
        self.consume(key, self.agenda.affirm, atom)
        return atom

    def _open(self, key: Any) -> Table:
        table: Table = {}
        consumers: Consumers = []
        self[key], self.agenda.waiting[id(table)] = table, consumers
        self.agenda.certain.append((self._start, (table, consumers), key, CERTAIN))
        return table

    def _start(self, opened: tuple[Table, Consumers], key: Any, _: int) -> None:
        table, consumers = opened
        for clause in self.candidates(key) if self.candidates else self.clauses:
            clause(key, table, consumers)


class Delegated(dict[Any, Table]):
    """The tables of one goal that the resolver solves, by the values of its inputs."""

    def __init__(self, step: Step, site: Site, resolver: Resolver, is_kept: bool) -> None:
        # A meta-call may bring chance into a predicate that seemed certain, and whose rules are not kept.
        self._must_be_certain = resolver.context.keeps_relevant and not is_kept
        self._step, self._site, self._resolver = step, site, resolver
        predicate = indicator(step.goal)  # the resolver needs no table for arithmetic
        self._is_arithmetic = predicate in ARITHMETIC and predicate not in resolver.context.database.redefined

    def __missing__(self, key: Any) -> Table:
        _, goal, inputs, outputs, *_ = self._step
        bindings = dict(zip(inputs, unpacked(key, len(inputs)), strict=True))
        if self._is_arithmetic and (table := self._calculated(bindings)) is not None:
            self._resolver.context.growth.delegated(())
            self[key] = table
            return table
        if self._is_arithmetic:
            solutions = self._resolver.compute(goal, bindings, self._site)
            answers = [(tuple([substitute(v, found) for v in outputs]), CERTAIN) for found in solutions]
        else:
            solved = self._resolver.solve(substitute(goal, bindings), outputs, self._site)
            answers = [(arguments(answer.term), answer.atom) for answer in solved.answers.values()]
            if solved.impure or (self._must_be_certain and any(literal for _, literal in answers)):
                raise NeedsResolver
        if not all(is_ground(value) for values, _ in answers for value in values):
            raise NeedsResolver
        self._resolver.context.growth.delegated(value for values, _ in answers for value in values)
        table = self[key] = {packed(values): literal for values, literal in answers}
        return table

    def _calculated(self, bindings: Bindings) -> Table | None:
        """The table of a comparison or an assignment. None for other goals, and for errors to be worded."""
        with suppress(PlpError):
            match self._step.goal, self._step.outputs:
                case Struct(name="is", args=(result, expression)), [output] if result is output:
                    return {compute(substitute(expression, bindings)): CERTAIN}
                case Struct(name=name, args=(left, right)), [] if name in COMPARISONS:
                    values = evaluate(substitute(left, bindings)), evaluate(substitute(right, bindings))
                    return {(): CERTAIN} if COMPARISONS[name](*values) else {}
        return None
