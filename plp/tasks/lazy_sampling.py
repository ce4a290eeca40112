"""Worlds of a program that cannot be ground as a whole: it has no end, or it computes with random values.

Each choice and each value is drawn when a proof first reaches it, so only the part that one world needs is
ever ground. Where it can, one grounding serves thousands of worlds: a value is then an array, and a test of
it is an atom whose truth in each world is known.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from backends.protocol import Estimate, Settings, Unsuitable
from backends.sample import FEW_SAMPLES, SAMPLES
from backends.sample.tally import DIGITS, interval
from backends.sample.worlds import draw_outcomes, truth_table
from compile.errors import InputError, LimitError, PlpError
from compile.graphs.components import reachable
from compile.monitor import Monitor
from compile.program.ragged import Ints, Mask
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions, Technique
from plp.grounding.rewrite import instance_variables
from plp.language.arithmetic import FUNCTIONS, evaluate, to_term
from plp.language.builtins.numbers import COMPARISONS
from plp.language.builtins.registry import Builtin, Engine, Solution, equal
from plp.language.dependencies import dependencies
from plp.language.distributions.draws import (
    Draw,
    Draws,
    Unknown,
    ValueInAnswer,
    coin,
    unknown_in,
)
from plp.language.distributions.laws import LISTED, NeedsValues, listed_outcomes
from plp.language.libraries import DRAWS
from plp.language.printing import show
from plp.language.probabilities import ROUNDING, distribution, probability
from plp.language.program import QUERY, QUESTIONS, Clause, Part, Program, gather
from plp.language.terms import (
    Struct,
    Term,
    Var,
    arguments,
    indicator,
    indicators,
    make_list,
    split_list,
    split_sign,
    subterms,
    variables,
)
from plp.tasks.preparing import Job, has_clause, require_stratified

T = TypeVar("T")

BATCH = 5_000  # worlds that are ground at once
MAX_ARRAYS = 10_000  # of their values
MAX_DISTINCT = 1_000  # values of one discrete variable among them
MAX_REJECTIONS = 10_000  # groundings in a row
SLOW, SLOW_SAMPLES = 10_000, 5_000  # worlds that are ground one by one: too many, and the default
REPORTED = 1.1  # the growth of the sample between two reports of the estimates
TRIALS, TRIAL_GROWTH = 3, 2_000  # worlds, and the limit on each
DRAWN = "$drawn"
# These look at the clauses or at all worlds, which drawing the choices would change.
_REFLECTIVE = indicators("subquery/2 subquery/3 subquery/5 prob/2 prob/3 possible/1 clause/2 clause/3")


def require_drawable(job: Job, obstacle: PlpError) -> None:
    """Raise what kept the program from being ground as a whole, unless its worlds can be drawn one by one."""
    if _can_draw_lazily(job):
        return
    if not isinstance(obstacle, NeedsValues):
        raise obstacle
    advice = "Sampling needs a query, the same questions in every world, and no subquery, possible or clause."
    raise InputError(f"{obstacle.message.splitlines()[0]}\n{advice}", obstacle.location)


def draws_at_once(program: Program, options: GroundingOptions) -> bool:
    """Whether a few worlds of a program are ground with ease, so that sampling it is good advice."""
    job = Job(program, replace(options, max_growth=min(options.max_growth, TRIAL_GROWTH)))
    with suppress(PlpError):
        if _can_draw_lazily(job):
            return bool(list(islice(_batches(job, np.random.default_rng(0), 1, Monitor(), False), TRIALS)))
    return False


def _can_draw_lazily(job: Job) -> bool:
    """Whether all worlds have the same questions, and an instance that a world does not derive is false."""
    program, questions = job.program, job.program.facts_and_rules(*QUESTIONS)
    mentioned = {indicator(part) for c in program.outline for part in subterms(*c.heads, *c.body)}
    return (
        has_clause(program, QUERY)
        and not job.options.over_constants
        and mentioned.isdisjoint(_REFLECTIVE.difference(program.predicates))
        and not any(map(_needs_every_instance, questions))
        and not _may_be_uncertain([goal for clause in questions for goal in clause.body], program)
    )


def _needs_every_instance(question: Clause) -> bool:
    """Evidence and negated queries with free variables are about instances that only other worlds have."""
    goal = arguments(head := question.heads[0])[0]
    is_open = not set(variables(goal)) <= set(variables(*question.body))
    return is_open and (indicator(head) != QUERY or not split_sign(goal)[1])


def _may_be_uncertain(goals: list[Term], program: Program) -> bool:
    caller = Clause((DRAWN,), tuple(goals), program.outline[0].location)
    graph = dependencies(program + Program((caller,)))
    called = reachable([(DRAWN, 0)], lambda predicate: [edge.on for edge in graph.get(predicate, ())])
    labelled = {indicator(split_sign(head)[0]) for c in program.outline if c.labels for head in c.heads}
    return not (labelled | DRAWS).isdisjoint(called)


class Batch(NamedTuple):
    """Of so many worlds that were drawn, the values of the queries in those that fit the evidence."""

    drawn: int
    atoms: list[str]
    values: Mask  # a row for each world


def estimates(
    program: Program, options: GroundingOptions, settings: Settings, obstacle: PlpError, monitor: Monitor
) -> Iterator[list[tuple[str, Estimate]]]:
    """The share of the worlds that fit the evidence in which each instance of a query holds, ever closer."""
    require_drawable(job := Job(program, options), obstacle.with_traceback(None))  # which frees the grounding
    if settings.exact or settings.semantics == "credal":
        raise Unsuitable(
            "sampling gives neither exact answers nor credal ones\nLeave out --exact and --semantics."
        )
    counts, drawn, fitting, reported = Counter[str](), 0, 0, 0
    wanted = settings.samples or SAMPLES
    with monitor.stage("sample lazily") as details:
        batches = _batches(job, np.random.default_rng(settings.seed), wanted, monitor, False)
        while drawn < wanted:
            batch = next(batches)
            if batch.drawn == 1 and (wanted := settings.samples or SLOW_SAMPLES) > SLOW:
                monitor.warn(
                    "each world must be ground by itself, which is slow\n"
                    "For a rougher answer, lower --samples."
                )
            counts.update(dict(zip(batch.atoms, batch.values.sum(axis=0).tolist(), strict=True)))
            drawn, fitting = drawn + batch.drawn, fitting + len(batch.values)
            monitor.progress(drawn, wanted)
            if fitting > REPORTED * reported and counts:
                yield _shares(counts, reported := fitting)
        details.update(samples=drawn, seed=settings.seed)
    if not fitting:
        raise LimitError(
            f"none of the {drawn:,} samples fits the evidence, which is impossible or too rare\n"
            "Raise --samples."
        )
    if fitting < FEW_SAMPLES:
        monitor.warn(f"the estimates rest on only {fitting} worlds, so they are rough\nRaise --samples.")
    yield _shares(counts, fitting)


def _shares(counts: Counter[str], worlds: int) -> list[tuple[str, Estimate]]:
    shares = {atom: round(count / worlds, DIGITS) for atom, count in counts.items()}
    return [(atom, Estimate(share, 0.0, interval(share, worlds), worlds)) for atom, share in shares.items()]


def lazy_worlds(job: Job, random: np.random.Generator, monitor: Monitor) -> Iterator[dict[str, bool]]:
    """Without end, the values of the queries in independent worlds that fit the evidence."""
    rejected = 0
    for drawn, atoms, values in _batches(job, random, BATCH, monitor, True):
        yield from (dict(zip(atoms, row, strict=True)) for row in values.tolist())
        rejected = 0 if len(values) else rejected + 1
        if rejected == MAX_REJECTIONS:
            raise LimitError(
                f"none of {drawn * rejected:,} worlds in a row fits the evidence\n"
                "Evidence of any rarity needs a program that 'plp query' can answer exactly."
            )


def _batches(
    job: Job, random: np.random.Generator, wanted: int, monitor: Monitor, lists_values: bool
) -> Iterator[Batch]:
    """Without end. Many worlds are ground at once for as long as that works, and then each by itself."""
    if job.program.has_values and wanted > 1:
        worlds = _Worlds(job, math.ceil(wanted / math.ceil(wanted / BATCH)), random)
        try:
            while True:
                yield worlds.batch(monitor)
        except (NeedsValues, LimitError) as error:
            if type(error) is ValueInAnswer and not lists_values:
                raise
    worlds = _Worlds(job, 1, random)
    while True:
        yield worlds.batch(monitor)


class _Worlds(Draws):
    """Draws values and choices for `size` worlds at once. With one world, every value is a plain number."""

    def __init__(self, job: Job, size: int, random: np.random.Generator) -> None:
        super().__init__(job.program, job.options.over_constants)
        self._size, self._random, self._test = size, random, coin(f"{self.prefix}test")
        # Compiling the clauses anew for each world would take longer than resolving them.
        techniques = job.options.techniques if size > 1 else Technique(0)
        uniform = Random(int(random.integers(2**63))).random if size == 1 else None
        self._options = replace(job.options, keep_choices=True, techniques=techniques, uniform=uniform)
        plain = self.rewritten()
        self._plain = replace(
            plain,
            clauses=gather([*_with_drawn_choices(plain, every_choice=size == 1), self._test]),
            functions=(*plain.functions, Builtin(DRAWN, "+++?", self._has_outcome)),
        )
        self._tests: list[Mask] = []  # for each instance of the test, the worlds in which it holds
        self._arrays: dict[Unknown, NDArray[np.float64]] = {}
        self._known: dict[object, Any] = {}  # a draw must be the same wherever a proof reaches it

    def batch(self, monitor: Monitor) -> Batch:
        for memory in (self._tests, self._arrays, self._known):
            memory.clear()
        quiet = Monitor()
        program = ground(self._plain, self._options, quiet)
        for notice in quiet.warnings:
            monitor.warn(*notice)
        self.require_listable(program)
        require_stratified(program, "sample")
        outcomes = draw_outcomes(program, self._size, self._random)
        for rule in program.rules:
            if rule.choice is not None and (name := program.names.get(rule.heads[0], "")).startswith(
                f"{self.prefix}test("
            ):
                outcomes[:, rule.choice] = ~self._tests[int(name.partition("(")[2][:-1])]
        values, asked = truth_table(program, outcomes, program.targets), len(program.queries)
        fits = (values[:, asked:] == [seen.value for seen in program.evidence]).all(axis=1)
        return Batch(
            self._size, [self.as_written(query.name) for query in program.queries], values[fits, :asked]
        )

    def values(self, draw: Draw) -> Iterable[tuple[Term, Term]]:
        if indicator(draw.law) in LISTED:
            values, labels = zip(*listed_outcomes(draw.law), strict=True)
            return [(value, self._chosen(draw, labels, number)) for number, value in enumerate(values)]
        return self._once(draw, lambda: self._outcomes(self._drawn(draw.law), draw.name))

    def computed(self, expression: Term) -> Iterable[tuple[Term, Term]]:
        return self._once(
            expression, lambda: self._outcomes(self._array(expression), unknown_in(expression).name)
        )

    def compared(self, comparison: Struct) -> Term:
        if comparison.name == "=:=" and any(unknown_in(side) is None for side in comparison.args):
            self.require_no_evidence(unknown_in(comparison).name)
        holds = COMPARISONS[comparison.name]
        return self._once(comparison, lambda: self._where(holds(*map(self._array, comparison.args))))

    def _has_outcome(self, _: Engine, choice: Term, labels: Term, number: int, then: Term) -> list[Solution]:
        return equal(then, self._chosen(choice, split_list(labels)[0], number))

    def _chosen(self, choice: object, labels: Sequence[Term], number: int) -> Term:
        """The goal that holds in the worlds where a choice has the outcome of this number."""
        outcomes = self._once(choice, lambda: self._choose(labels))
        return self._once((choice, number), lambda: self._where(outcomes == number))

    def _choose(self, labels: Sequence[Term]) -> Ints:
        if (unknown := unknown_in(*labels)) is None:
            edges = np.cumsum(distribution(list(map(probability, labels))).floats[:-1])[:, None]
        else:
            chances = np.array(np.broadcast_arrays(*map(self._array, labels)), float)
            edges = chances.cumsum(axis=0)
            if chances.min() < 0 or edges.max() > 1 + ROUNDING:
                unknown.refuse()  # it is a mistake only if such a world comes to this choice
        outcomes: Ints = (self._random.random(self._size) >= edges).sum(axis=0, dtype=np.int32)
        return outcomes

    def _drawn(self, law: Term) -> Any:
        from plp.language.distributions.numeric import resolved

        try:
            entry, parameters = resolved(law, self._array)
        except InputError:
            if (unknown := unknown_in(law)) is not None:
                unknown.refuse()  # likewise
            raise
        return entry.draw(self._random, self._size, *parameters)

    def _outcomes(self, values: Any, name: Term) -> list[tuple[Term, Term]]:
        """One `Unknown` for values that all differ. Any others could unify, so they must be plain numbers."""
        distinct = set(values.tolist())
        if len(distinct) == self._size > 1 and not any(isinstance(value, int) for value in distinct):
            if len(self._arrays) == MAX_ARRAYS:
                raise LimitError(f"the worlds have over {MAX_ARRAYS:,} continuous values between them")
            unknown = Unknown(f"{self.prefix}value({len(self._arrays)})", name)
            self._arrays[unknown] = values.astype(float)
            return [(unknown.term, "true")]
        if len(distinct) > MAX_DISTINCT:
            raise LimitError(f"{show(name)} has over {MAX_DISTINCT:,} values, and some of them repeat")
        return [(to_term(value), self._where(values == value)) for value in sorted(distinct)]

    def _array(self, expression: Term) -> Any:
        """Its value in each world, or its one value."""
        if (unknown := unknown_in(expression)) is None:
            return evaluate(expression)
        if type(expression) is not Struct:
            return self._arrays[unknown]
        values = list(map(self._array, expression.args))
        with (
            suppress(ArithmeticError, KeyError, TypeError, ValueError),
            np.errstate(all="raise", under="ignore"),
        ):
            function = FUNCTIONS[indicator(expression)]
            is_native = expression.name in ("+", "-", "*", "/")
            return (function if is_native else np.frompyfunc(function, len(values), 1))(*values)
        raise unknown.refuse()  # one world at a time shows whether any comes to the fault

    def _where(self, holds: Any) -> Term:
        """The goal that holds in these worlds."""
        if holds.all() or not holds.any():
            return "true" if holds.any() else "fail"
        self._tests.append(holds.astype(bool))
        return Struct(f"{self.prefix}test", (len(self._tests) - 1,))

    def _once(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = make()
        return cast(T, self._known[key])


def _with_drawn_choices(program: Program, every_choice: bool) -> Iterator[Part]:
    """Each head of a probabilistic clause as a certain rule, which ends by asking whether it was drawn.

    Without `every_choice`, that is done only where the probability may be a random value.
    """
    for number, clause in enumerate(program.clauses if every_choice else program.parts):
        if not isinstance(clause, Clause) or not clause.labels or (clause.distribution and not every_choice):
            yield clause
            continue
        choice, then = make_list([number, *instance_variables(clause)]), Var("_")
        for position, head in enumerate(clause.heads):
            drawn = Struct(DRAWN, (choice, make_list(clause.labels), position, then))
            body = (*clause.body, drawn, Struct("call", (then,)))
            yield Clause((head,), body, clause.location, (*clause.variables, then))
