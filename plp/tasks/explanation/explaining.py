"""The whole path from a program to the explanations of its answers.

Proofs come first, since they need no exact inference, and are what is shown if that is out of reach.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from math import exp, inf, isnan
from sys import float_info
from typing import Any, NamedTuple

import numpy as np

from backends.bounds import best_bounds
from backends.planner.proving import best_proofs, proof_count
from backends.proofs import MAX_PROOFS, Assumption, Proofs, Wanted, is_two_sided, useful_picks
from backends.protocol import Interval, Result, Settings
from backends.race import Allowance
from compile.collector import no_collection
from compile.errors import LimitError
from compile.monitor import Monitor, Relay
from compile.passes.parts import Splitter
from compile.passes.simplify import simplify
from compile.program.choices import in_source_order
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints
from compile.source import Location
from plp.grounding.grounder import ground_with_origins
from plp.grounding.tracing import Traced, Untraced
from plp.tasks.explanation.derivation import Derivations, origin
from plp.tasks.explanation.influence import Influences
from plp.tasks.explanation.scope import Scope
from plp.tasks.labels import Labels
from plp.tasks.marginals import require_query
from plp.tasks.precision import Reported, from_logarithm, tidy, to_decimal
from plp.tasks.preparing import Job, naming_conflicts, require_stratified
from plp.tasks.results import Explanation, Importance, Origin, Proof
from plp.tasks.solving import solve_ground

# Seconds of work: for the trials of exact inference, for bounds, and for tracing the proofs.
PATIENCE, BOUNDING, TRACING, MORE_FOR_A_LITERAL = 5.0, 1.5, 10.0, 5e-5
EARLY, EARLY_BOUNDING = 0.6, 0.15  # of trials, after which some is spent on bounds in case a limit strikes
ASSURED = 4.0  # times as patient, once a diagram or the probability has shown the program to be within reach
# Counting the proofs may take so long, or so many times as long as the probability did.
COUNTING, COUNTING_FACTOR, MAX_COUNTING = 0.3, 6.0, 10.0
MEASURE_DIGITS, MAX_INTERIM = 10, 1_000
ADVICE = "--proofs 0 tries for longer, and --backend sdd goes on until memory runs out."


def explain(job: Job, scope: Scope, monitor: Monitor) -> dict[str, Explanation]:
    """Each answer's proofs and influences."""
    require_query(job.program)
    with no_collection():
        return _Explainer(job, scope, monitor).run()


class _Trials(Relay):
    """Ends trials after so many seconds. Only one with no end passes on warnings that they are long."""

    def __init__(self, parent: Monitor, seconds: float) -> None:
        super().__init__(parent)
        self.seconds, self._left = 0.0, seconds
        self.if_long: Callable[[], None] | None = None

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        if not sure and seconds > self._left:
            raise LimitError("the trials have taken too long")
        if not sure and self.seconds > EARLY and (precaution := self.if_long):
            self.if_long = None
            precaution()
        self.seconds, self._left = self.seconds + seconds, self._left - seconds * (not sure)
        super().spend(seconds, ahead=ahead, sure=sure)

    def warn(self, message: str, location: Location | None = None) -> None:
        if self._left == inf:
            super().warn(message, location)


class _Answer(NamedTuple):
    name: str
    part: GroundProgram  # with the evidence that bears on it
    choices: Ints  # the whole program's number for each of the part's
    bare: GroundProgram  # without evidence, and without sure or impossible outcomes
    proofs: Proofs


class _Explainer:
    def __init__(self, job: Job, scope: Scope, monitor: Monitor) -> None:
        self._job, self._scope, self._monitor = job, scope, monitor
        most = MAX_PROOFS + 1 if scope.proofs is None else min(scope.proofs, MAX_PROOFS + 1)
        self._wanted = wanted = Wanted(most, scope.max_length, scope.min_probability)
        self._program, self._origins = ground_with_origins(job.program, job.options, monitor)
        require_stratified(self._program, "explain")
        self._splitter, self._labels = Splitter(self._program), Labels(self._program, self._origins)
        self._influences = Influences(job.backend)
        self._more = MORE_FOR_A_LITERAL * self._program.literal_count
        # Whoever names a backend, or asks for no proof, would sooner wait than go without the numbers.
        self._patience = PATIENCE + self._more if job.backend == "auto" and wanted.most else inf
        self._counting, self._found = COUNTING, dict[str, Explanation]()

    def run(self) -> dict[str, Explanation]:
        answers, monitor = list[_Answer](), self._monitor
        for number in (chosen := self._chosen(self._scope.answers)):
            answers.append(self._proved(number))
            monitor.progress(len(answers), len(chosen))
            if not answers[-1].proofs.is_best:
                break
        self._report(found := self._derived(answers))
        if all(answer.proofs.is_best and not answer.proofs.is_searched for answer in answers):
            self._patience *= ASSURED
        results = self._results
        self._report(found := {a.name: self._answered(found[a.name], results[a.name]) for a in answers})
        with monitor.stage("influence") as details:
            found |= {
                a.name: self._weighed(a, found[a.name])
                for a in answers
                if not isinstance(results[a.name], Interval)
            }
            details.update(answers=len(found))
        if answers and not answers[-1].proofs.is_best:
            self._report(found)
            raise LimitError(
                f"the best proofs of {answers[-1].name} are out of reach\n"
                "Those found do make it true, but better or smaller ones may exist. "
                "Fewer may be within reach, and --proofs 0 gives the influence alone."
            )
        return found

    def _report(self, found: Mapping[str, Explanation]) -> None:
        """What is left if a limit strikes. It is copied to another process, which is slow for long lists."""
        self._found = dict(found)
        self._monitor.interim(
            {name: replace(own, proofs=own.proofs[:MAX_INTERIM]) for name, own in found.items()}
        )

    def _chosen(self, limit: int | None) -> Sequence[int]:
        queries = self._program.queries
        if not queries:
            self._monitor.warn("no instance of any query can be true, so there is nothing to list")
        if limit is None or len(queries) <= limit:
            return range(len(queries))
        results = self._results
        self._monitor.warn(
            f"only the {limit:,} most probable of the {len(queries):,} answers are explained\n"
            "Raise --answers, or pass --full in its place for all of them."
        )
        return sorted(range(len(queries)), key=lambda n: -tidy(results[queries[n].name][0]))[:limit]

    @cached_property
    def _results(self) -> Mapping[str, Result]:
        """The probability of each answer, or certain bounds on it if exact inference is out of reach."""
        program, job = simplify(self._program, merge=True), self._job
        names = [query.name for query in program.queries]

        def bounded(seconds: float) -> dict[str, Result]:
            with naming_conflicts(program), self._monitor.stage("bounds"):
                return dict(zip(names, best_bounds(program, seconds, self._monitor, job.exact), strict=True))

        def report_bounds() -> None:
            bounds = bounded(EARLY_BOUNDING)
            self._report({name: self._answered(own, bounds[name]) for name, own in self._found.items()})

        with self._attempt() as trials:
            trials.if_long = report_bounds if self._found else None
            results = solve_ground(program, Settings(exact=job.exact), job.backend, trials)[1]
            self._counting = min(COUNTING + COUNTING_FACTOR * trials.seconds, MAX_COUNTING)
            self._patience = max(self._patience, ASSURED * trials.seconds)
            return dict(zip(names, results, strict=True))
        found = bounded(BOUNDING + self._more)
        if any(isinstance(own, Interval) for own in found.values()):
            self._monitor.warn(
                f"exact inference is out of reach, so proofs come with bounds and without influence\n{ADVICE}"
            )
        return found

    def _answered(self, found: Explanation, result: Result) -> Explanation:
        if not isinstance(result, Interval):
            return replace(found, probability=tidy(result[0], self._job.exact))
        return replace(
            found, lower=tidy(result.lower, self._job.exact), upper=tidy(result.upper, self._job.exact)
        )

    @contextmanager
    def _attempt(self) -> Iterator[_Trials]:
        """Exact inference, which is simply left if it is out of reach. The next attempt is then shorter."""
        try:
            yield _Trials(self._monitor, self._patience)
        except LimitError:
            if self._patience == inf:
                raise
            self._patience /= 2

    def _proved(self, number: int) -> _Answer:
        part, *_, choices = self._splitter.apart(np.array([number]))
        bare = simplify(replace(part, evidence=()))
        proofs = best_proofs(bare, self._wanted, self._monitor) if self._wanted.most else Proofs.of(bare, [])
        return _Answer(part.queries[0].name, part, choices, bare, proofs)

    def _derived(self, answers: Sequence[_Answer]) -> dict[str, Explanation]:
        """The explanations, as far as the proofs tell."""
        with self._monitor.stage("derive"):
            derivations = self._derivations([answer for answer in answers if len(answer.proofs.rows)])
            return {
                a.name: Explanation(
                    a.name, None, self._proofs(a, derivations), {}, {}, a.proofs.is_best, a.proofs.total
                )
                for a in answers
            }

    def _derivations(self, answers: Sequence[_Answer]) -> Derivations | None:
        if not answers or not self._scope.has_steps:
            return None
        picked, two_sided = _assumed(answers)
        if self._origins is None:
            return Derivations(Untraced(self._program), two_sided, self._job.exact)
        chances = self._origins.builder.distribution

        def may_pick(choice: int, outcome: int) -> bool:
            return (
                (choice, outcome) in picked
                or choice in two_sided
                or chances(choice).probabilities[outcome] == 1
            )

        try:
            allowance = Allowance(self._monitor, TRACING + self._more)
            traced = Traced(self._origins, [answer.name for answer in answers], may_pick, allowance)
        except LimitError:
            self._monitor.warn("the rules take too long to follow as written, so the proofs have no steps")
            return None
        return Derivations(traced, two_sided, self._job.exact)

    def _proofs(self, answer: _Answer, derivations: Derivations | None) -> tuple[Proof, ...]:
        if not len(answer.proofs.rows):
            return ()
        assumptions, rows, *_ = proofs = _in_whole_program(answer)
        labels = [[self._labels.pick(pick) for pick in assumption.picks] for assumption in assumptions]
        derived = derivations.of(answer.name, assumptions, labels, rows) if derivations else None
        found = [
            Proof(chance, tuple([label for number in order for label in labels[number]]), steps)
            for chance, (order, steps) in zip(
                _priors(proofs, self._job.exact), derived or zip(rows.tuples(), repeat(())), strict=True
            )
        ]
        return tuple(sorted(found, key=lambda proof: (proof.probability, -len(proof.literals)), reverse=True))

    def _weighed(self, answer: _Answer, found: Explanation) -> Explanation:
        """The explanation with what exact inference adds."""
        if found.proof_count is None and self._wanted.most and answer.proofs.is_searched:
            found = replace(found, proof_count=proof_count(answer.bare, self._monitor, self._counting))
            self._counting /= 1 if found.proof_count is not None else 2
        with self._attempt() as trials:
            return replace(found, **self._measures(answer, trials))
        self._monitor.warn(f"the influence on some answers is out of reach, and is left out\n{ADVICE}")
        return found

    def _measures(self, answer: _Answer, monitor: Monitor) -> dict[str, Any]:
        """Each outcome's influence, the largest first, its importance, and where it is written."""
        part, offsets = answer.part, answer.part.choice_table.weights.offsets.tolist()
        slopes, *logarithms = (own.tolist() for own in self._influences.of(part, monitor))
        places = _places(part)
        influence, importance, origins = dict[str, float](), dict[str, Importance](), dict[str, Origin]()
        for rule in sorted(part.rules, key=lambda rule: places.get(rule.choice or 0, 0)):
            for index, head in enumerate(rule.heads):
                if rule.choice is not None and head != NO_HEAD:
                    whole = rule._replace(choice=int(answer.choices[rule.choice]))
                    label, column = self._labels.outcome(whole, index), offsets[rule.choice] + index
                    influence[label] = float(f"{slopes[column]:.{MEASURE_DIGITS}g}")
                    importance[label] = Importance(*[_probability(own[column]) for own in logarithms])
                    origins[label] = origin(
                        rule, part.choices[rule.choice].probabilities[index], self._job.exact
                    )
        influence = dict(sorted(influence.items(), key=lambda item: -abs(item[1])))
        return {
            "influence": influence,
            "importance": {name: importance[name] for name in influence},
            "origins": origins,
        }


def _assumed(answers: Sequence[_Answer]) -> tuple[set[tuple[int, int]], set[int]]:
    """The outcomes that some proof speaks of, and the choices by whose cases one may go."""
    picked, two_sided = set[tuple[int, int]](), set[int]()
    for _, _, choices, bare, (assumptions, rows, *_) in answers:
        settled = np.zeros(len(choices), int)  # by so many proofs
        for number, uses in zip(*np.unique(rows.values, return_counts=True), strict=True):
            choice, outcome, holds = assumptions[number].picks[0]
            picked.add((int(choices[choice]), outcome))
            settled[choice] += uses * holds
        for choice, own in useful_picks(bare).items():
            if settled[choice] < len(rows) and is_two_sided(bare, own):
                two_sided.add(int(choices[choice]))
    return picked, two_sided


def _in_whole_program(answer: _Answer) -> Proofs:
    """The proofs, with just the assumptions that they use, in the order of their clauses."""
    (assumptions, rows, *_), places = answer.proofs, _places(answer.bare)
    used = sorted(np.unique(rows.values).tolist(), key=lambda n: places[assumptions[n].picks[0].choice])
    (numbers := np.zeros(len(assumptions), int))[used] = np.arange(len(used))
    offsets = rows.owners * np.int64(len(used))
    renumbered = [
        Assumption(tuple(pick._replace(choice=int(answer.choices[pick.choice])) for pick in picks), chance)
        for picks, chance in map(assumptions.__getitem__, used)
    ]
    return Proofs(renumbered, rows.with_values(np.sort(offsets + numbers[rows.values]) - offsets))


def _places(program: GroundProgram) -> dict[int, int]:
    return {choice: place for place, choice in enumerate(in_source_order(program))}


def _priors(proofs: Proofs, exact: bool) -> list[Reported]:
    """Floats are far quicker, where they can hold the product."""
    factors = np.array([assumption.chance for assumption in proofs.assumptions], float)[proofs.rows.values]
    np.multiply.at(products := np.ones(len(proofs.rows)), proofs.rows.owners, factors)
    return [
        tidy(proofs.probability(row) if exact or product < float_info.min else product, exact)
        for row, product in enumerate(products.tolist())
    ]


def _probability(log: float) -> Reported | None:
    if isnan(log):
        return None
    if log > -inf and exp(log) < float_info.min:
        return to_decimal(from_logarithm(log), MEASURE_DIGITS)
    return min(1.0, float(f"{exp(log):.{MEASURE_DIGITS}g}"))
