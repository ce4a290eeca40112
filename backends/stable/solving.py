"""The choice between compiling an answer-set program and taking its total choices one by one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import inf, prod
from typing import TypeVar

from backends.enumeration import credal as enumeration
from backends.enumeration.credal import Solution
from backends.enumeration.worlds import MAX_TOTAL_CHOICES
from backends.protocol import Settings, Unsuitable
from backends.sdd.credal import FocalSet
from backends.sdd.stack import on_large_stack
from backends.stable.compiled import CompiledModels
from compile.errors import InputError, LimitError
from compile.monitor import Monitor
from compile.program.choices import alternatives
from compile.program.ground import GroundProgram

T = TypeVar("T")

# Budgets are in SDD elements. A trial may take about as long as the enumeration that it would save.
LEAST_BUDGET = 3e5
FULL_BUDGET = 3e7  # about 3 GB
ELEMENTS_FOR_A_TOTAL_CHOICE = 200


def solve(program: GroundProgram, settings: Settings, backend: str, monitor: Monitor) -> tuple[str, Solution]:
    """The name of the backend that answered, and its solution."""
    if settings.maxent and program.intervals:
        raise InputError("maxent needs one probability for each fact, and this program has intervals")
    return _by_either(
        program,
        settings,
        backend,
        monitor,
        lambda within: CompiledModels(program, within, monitor).solve(),
        lambda: enumeration.solve(program, settings, monitor),
    )


def masses(
    program: GroundProgram, atoms: Sequence[int], settings: Settings, monitor: Monitor
) -> dict[FocalSet, Fraction]:
    """The mass of each set of joint values that the atoms take in the stable models of a total choice."""
    return _by_either(
        program,
        settings,
        "auto",
        monitor,
        lambda within: CompiledModels(program, within, monitor).masses(atoms),
        lambda: enumeration.masses(program, atoms, settings, monitor),
    )[1]


def _by_either(
    program: GroundProgram,
    settings: Settings,
    backend: str,
    monitor: Monitor,
    compiled: Callable[[Settings], T],
    enumerated: Callable[[], T],
) -> tuple[str, T]:
    if backend == "clingo":
        return backend, enumerated()
    if backend == "sdd":
        return backend, on_large_stack(lambda: compiled(settings))
    if backend != "auto":
        raise Unsuitable(
            f"the {backend} backend does not take this program under the credal semantics\n"
            "Leave out --backend, or use sdd or clingo."
        )
    sizes = [len(options) for options in alternatives(program).values() if len(options) > 1]
    count = prod(sizes) if len(sizes) < MAX_TOTAL_CHOICES.bit_length() else inf
    budget = min(FULL_BUDGET, LEAST_BUDGET + ELEMENTS_FOR_A_TOTAL_CHOICE * count)
    try:
        return "sdd", on_large_stack(lambda: compiled(replace(settings, budget=budget)))
    except LimitError as refusal:
        reason = refusal.message
    if count > MAX_TOTAL_CHOICES:
        cause, _, advice = reason.partition("\n")
        advice = advice or "To compile until memory runs out, use --backend sdd."
        raise LimitError(
            f"exact inference is out of reach: {cause}, and the total choices are too many to list\n{advice}"
        )
    with monitor.stage("auto") as details:
        details.update(chose="clingo", because=reason.splitlines()[0])
    return "clingo", enumerated()
