"""A program as a Dempster-Shafer mass function: each total choice puts its mass on its set of stable models."""

from dataclasses import replace

import bn
from backends.protocol import Settings
from backends.sdd.credal import StableModels
from backends.sdd.manager import on_large_stack
from compile.errors import ImpossibleEvidence, InputError
from compile.monitor import Monitor
from plp.diagnosis import explain_impossible
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.program import Program

VALUES = {True: "true", False: "false"}


def mass_function(
    program: Program, options: GroundingOptions, exact: bool, monitor: Monitor
) -> bn.BasicAssignment:
    """The mass function on the joint truth values of the program's queries."""
    grounded = ground(program, replace(options, stable=True, merge=True), monitor)
    if not grounded.queries:
        raise InputError("there is no atom to give a mass function for: name one that can be true")
    settings, atoms = Settings("credal", exact), [query.atom for query in grounded.queries]
    try:
        masses = on_large_stack(lambda: StableModels(grounded, settings, monitor).masses(atoms))
    except ImpossibleEvidence:
        raise explain_impossible(grounded, settings) from None
    focal_sets = [
        (
            [tuple(VALUES[value] for value in values) for values in sorted(focal)],
            mass if exact else float(mass),
        )
        for focal, mass in masses.items()
    ]
    return bn.BasicAssignment({query.name: list(VALUES.values()) for query in grounded.queries}, focal_sets)
