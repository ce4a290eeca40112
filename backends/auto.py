"""The choice among the backends. It rests on counts of work and never on the clock, so it is repeatable.

A junction tree's cost is known before it runs. An SDD's is not, since it profits from structure that width
does not show, so it gets a budget.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import log2, prod
from typing import TYPE_CHECKING

from backends.protocol import NeedsRationals, Result, Settings, Unsuitable, backend
from compile.errors import LimitError
from compile.graphs.decomposition import HOPELESS
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

if TYPE_CHECKING:
    from backends.jtree.backend import JunctionTree

TINY = 40  # literals in all rules: an SDD is done before NumPy has loaded
SMALL, FEW_WORLDS = 100, 1_024  # rules and total choices: likewise
BUNDLE = 1_000  # rules
CHEAP = 5e8  # table entries, a second or two of work
SLIGHT = 2e6  # no more than an SDD's trial takes
ENTRIES_FOR_A_RULE = 2_000  # as cheap as grounding it was
ENTRIES_FOR_AN_ELEMENT = 5_000  # so that an SDD's trial takes a fraction of the junction tree's time
FAVOUR = 15  # how much longer the trial may be, where an SDD is likely to win
QUICK_BUDGET = 2e6  # SDD elements, a few seconds' work
FULL_BUDGET = 4e7  # about 4 GB
ELEMENTS_FOR_A_RULE = 200
FEW_CHOICES = 40  # an SDD over so few is likely to be small, whatever the width

Solved = tuple[str, Sequence[Result]]  # with the backend's name
WAY_OUT = "For an estimate with a confidence interval, use --backend sample."


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Solved:
    if _is_tiny(program):
        return _sdd(program, settings, monitor, "the program is tiny")
    tree = _junction_tree(program, settings, monitor)
    if isinstance(tree, str) or not _is_cheap(tree, program):
        parts = _parts(program, settings)
        if len(parts) > 1:
            return _by_parts(program, parts, settings, monitor)
    return _whole(program, tree, settings, monitor)


def _is_tiny(program: GroundProgram) -> bool:
    if len(program.rules) > SMALL:
        return False
    literals = sum(len(rule.heads) + len(rule.body) for rule in program.rules)
    return (
        literals <= TINY or prod(len(program.choices[c].floats) for c in program.used_choices) <= FEW_WORLDS
    )


def _junction_tree(program: GroundProgram, settings: Settings, monitor: Monitor) -> "JunctionTree | str":
    """The program's junction tree, or why it has none."""
    from backends.jtree.backend import JunctionTree

    try:
        return JunctionTree(program, settings, monitor)
    except Unsuitable as refusal:
        return refusal.message.splitlines()[0]


def _is_cheap(tree: "JunctionTree", program: GroundProgram) -> bool:
    return tree.cost <= (SLIGHT if _has_few_worlds(tree, program) else _allowance(program))


def _has_few_worlds(tree: "JunctionTree", program: GroundProgram) -> bool:
    """An SDD is no larger than their count."""
    return len(program.used_choices) < log2(tree.cost)


def _allowance(program: GroundProgram) -> float:
    return CHEAP + ENTRIES_FOR_A_RULE * len(program.rules)


def _parts(program: GroundProgram, settings: Settings) -> list[GroundProgram]:
    from compile.passes.parts import independent_parts
    from compile.program.structure import is_stratified

    parts = independent_parts(program, BUNDLE)
    # Evidence whose own probability is imprecise widens the bounds even of what is independent of it.
    if settings.semantics == "credal" and any(part.evidence and not is_stratified(part) for part in parts):
        return [program]
    return parts


def _by_parts(
    program: GroundProgram, parts: list[GroundProgram], settings: Settings, monitor: Monitor
) -> Solved:
    names, found = set(), dict[int, Result]()
    for part in parts:
        name, results = _whole(part, _junction_tree(part, settings, monitor), settings, monitor)
        names.add(name)
        found.update(zip([query.atom for query in part.queries], results, strict=True))
    return "+".join(sorted(names)), [found[query.atom] for query in program.queries]


def _whole(
    program: GroundProgram, tree: "JunctionTree | str", settings: Settings, monitor: Monitor
) -> Solved:
    if isinstance(tree, str):
        return _last_resort(program, settings, monitor, tree)
    if not tree.fits:
        return _too_wide(program, tree, settings, monitor)
    if not _is_cheap(tree, program) and (solved := _trial(program, tree, settings, monitor)):
        return solved
    _announce(monitor, "jtree", _reason(tree))
    try:
        return "jtree", tree.solve(max(tree.cost, _allowance(program)), monitor)
    except NeedsRationals:
        return _whole(program, tree.in_rationals(), settings, monitor)
    except LimitError as refusal:
        return _last_resort(program, settings, monitor, refusal.message.splitlines()[0])


def _trial(
    program: GroundProgram, tree: "JunctionTree", settings: Settings, monitor: Monitor
) -> Solved | None:
    budget = tree.cost / ENTRIES_FOR_AN_ELEMENT * (FAVOUR if _has_few_worlds(tree, program) else 1)
    within = replace(settings, budget=min(budget, FULL_BUDGET))
    with suppress(LimitError):
        return _sdd(program, within, monitor, f"{_reason(tree)}, so an SDD gets a trial")
    return None


def _too_wide(program: GroundProgram, tree: "JunctionTree", settings: Settings, monitor: Monitor) -> Solved:
    if len(program.used_choices) <= FEW_CHOICES:
        return _last_resort(program, settings, monitor, _reason(tree))
    monitor.warn(f"exact inference may be out of reach: the program has width {tree.width}\n{WAY_OUT}")
    budget = QUICK_BUDGET if tree.cost > HOPELESS else FULL_BUDGET
    return _last_try(program, settings, monitor, _reason(tree), budget)


def _last_resort(program: GroundProgram, settings: Settings, monitor: Monitor, reason: str) -> Solved:
    """An SDD, with a warning once it is clear that it will not be quick."""
    try:
        return _sdd(program, _within(QUICK_BUDGET, program, settings), monitor, reason)
    except LimitError as refusal:
        monitor.warn(f"exact inference may be out of reach: {refusal.message}\n{WAY_OUT}")
    return _last_try(program, settings, monitor, "nothing else is left", FULL_BUDGET)


def _last_try(
    program: GroundProgram, settings: Settings, monitor: Monitor, reason: str, budget: float
) -> Solved:
    try:
        return _sdd(program, _within(budget, program, settings), monitor, reason)
    except LimitError as refusal:
        raise LimitError(
            f"exact inference is out of reach: {refusal.message}\n{WAY_OUT}\n"
            "To go on until memory runs out, use --backend sdd."
        ) from None


def _within(budget: float, program: GroundProgram, settings: Settings) -> Settings:
    return replace(settings, budget=budget + ELEMENTS_FOR_A_RULE * len(program.rules))


def _reason(tree: "JunctionTree") -> str:
    return f"a junction tree of width {tree.width} costs {tree.cost:.2g} entries"


def _sdd(program: GroundProgram, settings: Settings, monitor: Monitor, reason: str) -> Solved:
    _announce(monitor, "sdd", reason)
    return "sdd", backend("sdd").solve(program, settings, monitor)


def _announce(monitor: Monitor, name: str, reason: str) -> None:
    with monitor.stage("auto") as details:
        details.update(chose=name, because=reason)
