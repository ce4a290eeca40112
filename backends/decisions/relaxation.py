"""What may hold, and what must, while some decisions are still open.

Each atom that depends on a decision gets an upper and a lower copy. The upper one takes every open option
at once and the lower one none, and a negation reads the opposite copy.
"""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from backends.decisions.evaluation import Build, Evaluator
from backends.decisions.problem import Control, Problem, Term
from backends.model import Floats
from backends.sample.worlds import truth_table
from backends.search import FREE
from compile.monitor import Monitor
from compile.program.columns import EVEN
from compile.program.ground import NO_HEAD, GroundProgram, Query, Rule
from compile.program.ragged import Ints, Mask, Ragged
from compile.program.structure import restrict


class Relaxation:
    """The upper copy keeps the atom's number. New choices, after the program's, switch the options on."""

    def __init__(self, problem: Problem, build: Build, monitor: Monitor) -> None:
        self._problem, self._build, self._monitor = problem, build, monitor
        program = problem.asking(
            [*(t.atom for t in problem.terms), *(c.seen.atom for c in problem.constraints)]
        )
        self._steered = Control(program, set(problem.decisions)).scopes
        self._shift, self._first_switch = program.atom_count, len(program.choices)
        self._options = Ragged.of([range(len(program.choices[c].probabilities)) for c in problem.decisions])
        self._firsts = dict(zip(problem.decisions, self._options.offsets.tolist(), strict=False))
        switches = range(2 * len(self._options.values))
        rules = [
            copy for rule in program.rules for upper in (True, False) for copy in self._copies(rule, upper)
        ]
        rules += [Rule((2 * self._shift + 1 + n,), (), self._first_switch + n) for n in switches]
        self._program = replace(
            problem.whole,
            atom_count=2 * self._shift + len(switches),
            rules=rules,
            choices=[*program.choices, *[EVEN] * len(switches)],
        )

    def may_be_allowed(self, nodes: Ints) -> Mask:
        """False where every completion breaks a hard constraint."""
        seen = [constraint.seen for constraint in self._problem.hard_constraints]
        outcomes = np.hstack([np.zeros((len(nodes), self._first_switch), np.int8), self._switches(nodes)])
        found = truth_table(self._program, outcomes, [self._copy(e.atom, e.value) for e in seen])
        return np.asarray((found == [e.value for e in seen]).all(axis=1))

    def probabilities(self, nodes: Ints) -> Floats:
        """For each node and term, the most favourable probability in any completion."""
        chances: Floats = np.tile([float(term.value > 0) for term in self._problem.terms], (len(nodes), 1))
        for evaluator, numbers in self._evaluators:
            chances[:, numbers] = evaluator.probabilities(self._switches(nodes))
        return chances

    def exact_bound(self, node: Ints) -> Fraction:
        terms = self._problem.terms
        bound = sum((term.value for term in terms if term.steers_evidence and term.value > 0), Fraction(0))
        for evaluator, numbers in self._evaluators:
            chances = evaluator.exactly(self._switches(node[None])[0])
            bound += sum(terms[n].value * Fraction(p) for n, p in zip(numbers, chances, strict=True))
        return bound

    @cached_property
    def _evaluators(self) -> list[tuple[Evaluator, list[int]]]:
        """Gains and losses are compiled apart, since two copies of the same rules are wide together."""
        terms, found = self._problem.terms, []
        switches = range(self._first_switch, len(self._program.choices))
        for is_gain in True, False:
            if numbers := [
                n for n, t in enumerate(terms) if not t.steers_evidence and (t.value > 0) == is_gain
            ]:
                program = self._asking([terms[number] for number in numbers])
                found.append((Evaluator(program, switches, self._build, self._monitor), numbers))
        return found

    def _asking(self, terms: list[Term]) -> GroundProgram:
        program = replace(
            self._program, queries=[Query("a bound", self._copy(t.atom, t.value > 0)) for t in terms]
        )
        return restrict(program, program.targets)

    def _switches(self, nodes: Ints) -> Ints:
        """Two outcomes for each option in turn: 0 if it may be taken, and 0 if it must."""
        is_free = (nodes == FREE)[:, self._options.owners]
        is_taken = (self._problem.outcomes(nodes)[:, self._options.owners] == self._options.values) & ~is_free
        return 1 - np.stack([is_taken | is_free, is_taken], axis=2).reshape(len(nodes), -1).astype(np.int8)

    def _copy(self, atom: int, upper: bool) -> int:
        return atom if upper or atom not in self._steered else atom + self._shift

    def _copies(self, rule: Rule, upper: bool) -> list[Rule]:
        body = tuple(self._copy(g, upper) if g > 0 else -self._copy(-g, not upper) for g in rule.body)
        heads = tuple(self._copy(h, upper) if upper or h in self._steered else NO_HEAD for h in rule.heads)
        if rule.choice not in self._firsts:
            return [Rule(heads, body, rule.choice)] if any(heads) else []
        first = 2 * self._shift + 1 + 2 * self._firsts[rule.choice] + (not upper)
        return [
            Rule((head,), (*body, first + 2 * index)) for index, head in enumerate(heads) if head != NO_HEAD
        ]
