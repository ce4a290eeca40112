"""A program as a Dempster-Shafer mass function: each total choice weighs on its set of stable models."""

from dataclasses import replace
from fractions import Fraction

import bn
from backends.protocol import Settings
from backends.sdd.credal import FocalSet, StableModels
from backends.sdd.manager import on_large_stack
from compile.errors import ImpossibleEvidence, InputError, LimitError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.program import Program
from plp.tasks.answers import DIGITS
from plp.tasks.diagnosis import explain_impossible

MAX_ATOMS = 12
VALUES = {True: "true", False: "false"}


def mass_function(
    program: Program, options: GroundingOptions, exact: bool, monitor: Monitor
) -> bn.BasicAssignment:
    """The mass function on the joint truth values of the program's queries."""
    grounded = ground(program, replace(options, stable=True, merge=True), monitor)
    if not grounded.queries:
        raise InputError("there is no atom to give a mass function for: name one that can be true")
    if len(grounded.queries) > MAX_ATOMS:
        raise LimitError(
            f"{len(grounded.queries):,} atoms are too many for a joint mass function: {MAX_ATOMS} at most"
        )
    settings = Settings("credal", exact)
    try:
        masses = on_large_stack(lambda: _masses(grounded, settings, monitor))
    except ImpossibleEvidence:
        raise explain_impossible(grounded, settings) from None
    focal_sets = [
        ([tuple(VALUES[value] for value in values) for values in focal], mass if exact else _rounded(mass))
        for focal, mass in sorted(masses.items(), key=lambda item: (len(item[0]), sorted(item[0])))
    ]
    variables = {query.name: list(VALUES.values()) for query in grounded.queries}
    about = "Conditioned on the program's evidence by Dempster's rule." if grounded.evidence else ""
    return bn.BasicAssignment(variables, focal_sets, about)


def _masses(program: GroundProgram, settings: Settings, monitor: Monitor) -> dict[FocalSet, Fraction]:
    models = StableModels(program, settings, monitor)
    with monitor.stage("sdd: count") as details:
        masses = models.masses([query.atom for query in program.queries])
        details.update(focal_sets=len(masses))
    return masses


def _rounded(mass: Fraction) -> float:
    return float(f"{float(mass):.{DIGITS}g}")
