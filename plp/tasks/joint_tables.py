"""Marginal MAP as a product of small tables, which a compiled model fills.

Once the queries have values, a rule that reads a query needs only that value. The program then falls into
pieces that share no choice, and the joint probability has a factor for each piece. Guessing a value is
a decision, so the tables are filled as those of a decision problem are.
"""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from math import inf, log
from sys import float_info

import numpy as np

from backends.jtree.maxima import Optimum, best_sum
from backends.protocol import Unsuitable
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import Distribution, GroundProgram, Rule
from compile.program.structure import cycles
from plp.tasks.decision.problem import Control, Problem, Term, united
from plp.tasks.decision.tables import Colouring, probability_tables

MAX_GUESSES, MAX_WORK = 2**12, 2**28  # the work is the guesses times the rules
EVEN = Distribution([Fraction(1, 2)])


def most_probable(program: GroundProgram, backend: str, monitor: Monitor) -> Optimum:
    """The best values of the queries, and the logarithm of their probability together with the evidence.

    Raises `Unsuitable` if some piece is large or reads many queries, and `ImpossibleEvidence`.
    """
    problem = _pieces(program)
    colouring = Colouring(problem)
    if colouring.strategies > min(MAX_GUESSES, MAX_WORK / len(problem.whole.rules)):
        raise Unsuitable("some piece of the program reads too many queries for a table")
    scopes, tables = probability_tables(colouring, problem.terms, backend, monitor)
    with np.errstate(divide="ignore"):
        factors = list(zip(scopes, map(np.log, tables), strict=True))
    constant = sum(float(table) for scope, table in factors if not scope)
    varying = [scope for scope in scopes if scope], [table for scope, table in factors if scope]
    value, values = best_sum(problem.sizes.tolist(), *varying, monitor)
    if value + constant == -inf:
        raise ImpossibleEvidence
    return Optimum(value + constant, values)


def _pieces(program: GroundProgram) -> Problem:
    """A decision for each query, and a term for each piece: that it fits the guesses and the evidence."""
    guessed, conditions = _guessing(program)
    decisions = range(len(program.choices), len(guessed.choices))
    control = Control(guessed, {choice: choice for choice in decisions})
    _require_no_underflow(program, control)
    pieces: dict[int, list[int]] = {}
    for literal in dict.fromkeys(conditions):
        pieces.setdefault(control.correlated.find(abs(literal)), []).append(literal)
    rules, terms = list(guessed.rules), []
    for atom, literals in enumerate(pieces.values(), guessed.atom_count + 1):
        rules.append(Rule((atom,), tuple(literals)))
        terms.append(Term(atom, 1.0, united(control.scopes.get(abs(x), frozenset()) for x in literals)))
    return Problem(replace(guessed, atom_count=terms[-1].atom, rules=rules), decisions, terms, ())


def _guessing(program: GroundProgram) -> tuple[GroundProgram, list[int]]:
    """The program with a guess at each query, and the literals that hold if guesses and evidence are right.

    A query on a cycle is still read itself, since a guess could support itself round the cycle.
    """
    count, on_cycle = program.atom_count, {atom for cycle in cycles(program) for atom in cycle}
    added, stand_ins = list[Rule](), dict[int, int]()
    conditions = [seen.atom if seen.value else -seen.atom for seen in program.evidence]
    for choice, (_, atom) in enumerate(program.queries, len(program.choices)):
        guess, is_right, count = count + 1, count + 2, count + 2
        added += [
            Rule((guess,), (), choice),
            Rule((is_right,), (atom, guess)),
            Rule((is_right,), (-atom, -guess)),
        ]
        conditions.append(is_right)
        stand_ins |= {} if atom in on_cycle else {atom: guess, -atom: -guess}
    rules = [rule._replace(body=tuple(stand_ins.get(x, x) for x in rule.body)) for rule in program.rules]
    choices = [*program.choices, *[EVEN] * len(program.queries)]
    return (
        replace(program, atom_count=count, rules=rules + added, choices=choices, queries=(), evidence=()),
        conditions,
    )


def _require_no_underflow(program: GroundProgram, control: Control) -> None:
    """A table holds floats, so even the least probable world of each piece must fit in one."""
    least = defaultdict[int, float](float)
    for choice in program.used_choices:
        chances = program.choices[choice]
        rarest = min(p for p in (*chances.probabilities, chances.rest) if p)
        least[control.correlated.find(-1 - choice)] += log(rarest.numerator) - log(rarest.denominator)
    if min(least.values(), default=0) < log(float_info.min):
        raise Unsuitable("some piece of the program is too large for a table")
