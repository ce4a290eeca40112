"""The public API, which the package `plp` gives under its own name."""

from compile.errors import ImpossibleEvidence, InputError, LimitError, PlpError, PlpWarning
from plp.api.batch import Batch
from plp.api.building import Term, Var, build
from plp.api.compiled import CompiledProgram
from plp.api.compiling import compile
from plp.api.extending import predicate
from plp.api.functions import belief, query
from plp.api.learning import learn
from plp.api.loading import load, load_facts, parse, what_if
from plp.api.notebook import load_ipython_extension
from plp.api.parameters import Parameter
from plp.api.worlds import decide, dt, explain, map, mpe, sample
from plp.language.program import Program
from plp.tasks.answers import Answer, Answers
from plp.tasks.learning.results import Learned, LearnedParameter
from plp.tasks.results import Assignment, Explanation, Strategy

__all__ = [
    "Answer",
    "Answers",
    "Assignment",
    "Batch",
    "CompiledProgram",
    "Explanation",
    "ImpossibleEvidence",
    "InputError",
    "Learned",
    "LearnedParameter",
    "LimitError",
    "Parameter",
    "PlpError",
    "PlpWarning",
    "Program",
    "Strategy",
    "Term",
    "Var",
    "belief",
    "build",
    "compile",
    "decide",
    "dt",
    "explain",
    "learn",
    "load",
    "load_facts",
    "load_ipython_extension",
    "map",
    "mpe",
    "parse",
    "predicate",
    "query",
    "sample",
    "what_if",
]
