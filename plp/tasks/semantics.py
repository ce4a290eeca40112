"""Which semantics a program is answered under."""

from dataclasses import replace

from backends.protocol import Settings
from compile.errors import InputError
from plp.language.asp.program import AnswerSetProgram
from plp.language.program import Program

SEMANTICS = ("well-founded", "credal", "maxent")
REMEDIES = ("error", "condition")  # for a total choice with no stable model


def settings_for(
    program: Program, semantics: str | None, inconsistent: str = "error", base: Settings = Settings()
) -> Settings:
    """The base settings with this semantics, or else with the one of the program's dialect."""
    name = semantics or (program.semantics if isinstance(program, AnswerSetProgram) else "well-founded")
    if name != "well-founded":
        return replace(
            base, semantics="credal", maxent=name == "maxent", condition=inconsistent == "condition"
        )
    if inconsistent != "error":
        raise InputError("--inconsistent is about stable models: add --semantics credal or maxent")
    return replace(base, semantics="well-founded")
