"""The public API, which the package `plp` gives under its own name."""

from compile.errors import ImpossibleEvidence, InputError, LimitError, PlpError, PlpWarning
from plp.api.compiled import CompiledProgram
from plp.api.compiling import compile
from plp.api.functions import belief, query
from plp.api.loading import load, load_facts, parse
from plp.api.parameters import Parameter
from plp.language.program import Program
from plp.tasks.answers import Answer, Answers

__all__ = [
    "Answer",
    "Answers",
    "CompiledProgram",
    "ImpossibleEvidence",
    "InputError",
    "LimitError",
    "Parameter",
    "PlpError",
    "PlpWarning",
    "Program",
    "belief",
    "compile",
    "load",
    "load_facts",
    "parse",
    "query",
]
