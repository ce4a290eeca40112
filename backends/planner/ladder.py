"""Which way to try next. It rests on counts of work and never on the clock, so a plan is repeatable.

Even an estimate has a price, and some methods learn their cost only by trying. So the ways form a ladder,
from the cheapest to ask to the dearest, and a rung is climbed only while that costs a small share of the
best offer so far. All times are seconds of one core, as `benchmarks/calibrate.py` measures them.
"""

from collections.abc import Collection, Sequence
from math import inf, prod
from typing import NamedTuple

from compile.program.ground import GroundProgram

PARTS = "independent parts"
FACTORED = "factored rules"
APART = "each query apart"

TINY_LITERALS = 40
SMALL_RULES, FEW_WORLDS = 100, 1_024

FEW_CHOICES = 40  # an SDD over so few may be small, whatever the width

SHARE_FOR_ASKING = 0.5
SHARE_FOR_A_TRIAL = 0.1
EXPECTED_RUNS = 100  # of a model whose probabilities vary, which makes a cheaper one worth looking for
GLANCE = 0.03  # only a small program can be decomposed so quickly
SHORT_TRIAL, LONG_TRIAL = 5.0, 100.0  # an SDD fills about 4 GB in the long one
SDD_FOR_A_LITERAL = 1e-4


class Rung(NamedTuple):
    """A way to answer: a method's name, `FACTORED`, `PARTS` or `APART`."""

    way: str
    least: float  # what it costs to ask, or the shortest trial that could succeed
    most: float = inf  # the longest that it may take to give an offer
    share: float = SHARE_FOR_ASKING  # of the best offer so far, that it may spend
    is_last_resort: bool = False


class Step(NamedTuple):
    rung: Rung
    seconds: float


def is_tiny(program: GroundProgram) -> bool:
    """Whether an SDD would be done before NumPy had loaded."""
    if len(program.rules) > SMALL_RULES:
        return False
    literals = sum(len(rule.heads) + len(rule.body) for rule in program.rules)
    worlds = prod(len(program.choices[choice].floats) for choice in program.used_choices)
    return literals <= TINY_LITERALS or worlds <= FEW_WORLDS


def ladder(literals: int, is_reused: bool) -> list[Rung]:
    """The rungs for a program with so many literals in its heads and bodies."""
    encoding = literals * SDD_FOR_A_LITERAL
    share = SHARE_FOR_ASKING * (EXPECTED_RUNS if is_reused else 1)
    return [
        Rung("jtree", 0.01 + literals * 3e-6, GLANCE),
        Rung("independence", 0.03 + literals * 5e-7, 0.03 + literals * 1e-6, share),
        Rung("sweep", 0.03 + literals * 2e-6, 0.03 + literals * 1e-5, share),
        Rung("jtree", 0.01 + literals * 3e-6),
        Rung(FACTORED, 0.5 + literals * 5e-6),
        Rung(PARTS, 1.0 + literals * 5e-6),
        Rung(APART, 1.0 + literals * 5e-6),
        Rung("independence", 0.2 + literals * 5e-6, LONG_TRIAL, SHARE_FOR_A_TRIAL),
        Rung("sweep", 0.2 + literals * 2e-6, LONG_TRIAL, SHARE_FOR_A_TRIAL),
        Rung("sdd", 0.1 + encoding / 10, SHORT_TRIAL + encoding, SHARE_FOR_A_TRIAL),
        Rung(APART, 0.0, is_last_resort=True),
        Rung("sdd", 0.0, LONG_TRIAL + encoding, is_last_resort=True),
    ]


def next_step(rungs: Sequence[Rung], climbed: Collection[Rung], best: float) -> Step | None:
    """The first rung that is worth its price, when the best offer so far takes `best` seconds."""
    for rung in rungs:
        seconds = min(rung.most, rung.share * best)
        if rung not in climbed and seconds >= rung.least and not (rung.is_last_resort and best < inf):
            return Step(rung, seconds)
    return None
