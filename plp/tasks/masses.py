"""A program as a Dempster-Shafer mass function: each total choice weighs on its set of stable models."""

from dataclasses import replace

import bn
from backends import planner
from backends.protocol import Settings
from compile.errors import ImpossibleEvidence, InputError, LimitError
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.language.program import Program
from plp.tasks.precision import tidy
from plp.tasks.solving import explain_impossible
from plp.tasks.stable import ground_stable

MAX_ATOMS = 12
VALUES = {True: "true", False: "false"}


def mass_function(
    program: Program, options: GroundingOptions, exact: bool, monitor: Monitor, condition: bool = False
) -> bn.BasicAssignment:
    """The mass function on the joint truth values of the program's queries.

    With `condition`, the total choices that have no stable model are left out, and not refused.
    """
    settings = Settings("credal", exact, condition=condition)
    grounded = ground_stable(program, replace(options, merge=True), monitor)
    if grounded.intervals:
        raise InputError(
            "a program with interval facts has no single mass function\n"
            "To put a mass on both values of a fact, use a choice rule: 0.5::unknown. {a} :- unknown."
        )
    if grounded.conditions:
        raise InputError("a mass function is over atoms: give the evidence apart from them")
    if not grounded.queries:
        raise InputError("there is no atom to give a mass function for: name one that can be true")
    if len(grounded.queries) > MAX_ATOMS:
        raise LimitError(
            f"{len(grounded.queries):,} atoms are too many for a joint mass function: {MAX_ATOMS} at most"
        )
    try:
        masses = planner.masses(grounded, settings, monitor)
    except ImpossibleEvidence:
        raise explain_impossible(grounded, settings) from None
    focal_sets = [
        (
            [tuple(VALUES[value] for value in values) for values in focal],
            mass if exact else float(tidy(mass)),
        )
        for focal, mass in sorted(masses.items(), key=lambda item: (len(item[0]), sorted(item[0])))
    ]
    variables = {query.name: list(VALUES.values()) for query in grounded.queries}
    about = "Conditioned on the program's evidence by Dempster's rule." if grounded.evidence else ""
    return bn.BasicAssignment(variables, focal_sets, about)
