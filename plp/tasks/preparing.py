"""What the tasks share, above all best worlds, explanations, decisions and samples."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from sys import float_info
from typing import TYPE_CHECKING, Any

from backends.protocol import Settings
from backends.registry import EXACT
from compile.errors import ImpossibleEvidence, InputError
from compile.monitor import Monitor, Relay
from compile.program.ground import GroundProgram
from compile.program.structure import cycles, is_stratified, negated_within
from plp.grounding.grounder import ground_relevant
from plp.grounding.options import GroundingOptions
from plp.language.asp.program import AnswerSetProgram
from plp.language.program import Program
from plp.language.terms import Indicator, indicator

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

BACKENDS = ("auto", *EXACT)


@dataclass(frozen=True)
class Job:
    """A program, and how to treat it."""

    program: Program
    options: GroundingOptions
    backend: str = "auto"
    exact: bool = False

    def __post_init__(self) -> None:
        vars(self).update(options=replace(self.options, one_model=True))


class Naming(Relay):
    """Puts the best result so far into the user's terms."""

    def __init__(self, parent: Monitor, name: Callable[[Any], object]) -> None:
        super().__init__(parent)
        self._name = name

    def interim(self, result: Any) -> None:
        super().interim(result and self._name(result))


def has_clause(program: Program, *predicates: Indicator) -> bool:
    """Whether some clause's first head has one of these predicates."""
    if isinstance(program, AnswerSetProgram) and program.questions(*predicates):
        return True
    return any(
        clause.heads and indicator(clause.heads[0]) in predicates for clause in reversed(program.outline)
    )


def ground_choices(job: Job, monitor: Monitor) -> GroundProgram:
    """The choices of the relevant rule instances, each with all its heads, even those that nothing reads."""
    return ground_relevant(job.program, replace(job.options, keep_choices=True, all_heads=True), monitor)


def require_stratified(program: GroundProgram, command: str) -> None:
    if is_stratified(program):
        return
    from plp.tasks.solving import describe_negative_cycle

    cycle = next(component for component in cycles(program) if negated_within(program, component))
    raise InputError(
        f"'plp {command}' needs every atom to be true or false in each world, "
        f"which this cycle through negation may prevent:\n{describe_negative_cycle(program, cycle)}\n"
        "'plp query' gives such a program a meaning."
    )


@contextmanager
def naming_conflicts(program: GroundProgram) -> Iterator[None]:
    """If the evidence proves impossible, say which observations are to blame."""
    try:
        yield
    except ImpossibleEvidence:
        from plp.tasks.solving import explain_impossible

        raise explain_impossible(program, Settings()) from None


def own_row(program: GroundProgram) -> "tuple[Floats, Evidence]":
    """A model's inputs for the program's own probabilities, with no further evidence."""
    import numpy as np

    if program.evidence:
        require_float_weights(program)
    return program.choice_table.weights.values[None], np.empty((1, 0), np.int8)


def require_float_weights(program: GroundProgram) -> None:
    """Refuse an outcome that a float would round to 0, since the result might rest on just that outcome."""
    for rule in program.rules if program.choice_table.has_tiny_weight else ():
        chances = None if rule.choice is None else program.choices[rule.choice]
        if chances and any(0 < p < float_info.min for p in (*chances.probabilities, chances.rest)):
            raise InputError(
                "this clause has an outcome less probable than 1e-308, which only 'plp query' can weigh\n"
                "Round it to 0, or write it as a conjunction of two more probable facts.",
                rule.location,
            )
