"""What to say of a goal whose predicate has no definition."""

from collections.abc import Sequence

from plp.language.builtins import BUILTINS
from plp.language.dialect import PROBLOG_ONLY
from plp.language.libraries import IN_CLAUSES, exports, libraries_of
from plp.language.neighbours import foreign_predicate
from plp.language.printing import show_indicator
from plp.language.program import Module, Program
from plp.language.terms import Indicator

_STATE = "It depends on the order of execution. Pass the state along as an argument instead."
_REFUSED = {
    "!": "It depends on the order of execution. Write (Test -> Then ; Else), once/1, or use library(cut).",
    "::": "A probability belongs on a head. Give this goal a clause of its own, and call that.",
    **dict.fromkeys(["bagof", "setof", "aggregate_all"], "Use findall/3 and sort/2, or all/3."),
    **dict.fromkeys(["assert", "asserta", "assertz", "retract", "retractall", "seq"], _STATE),
    **dict.fromkeys(["recorda", "recordz", "recorded", "erase", "set_state", "check_state"], _STATE),
    **dict.fromkeys(
        ["consult", "use_module", "csv_load", "sqlite_load"],
        "Write it as a directive, after :- on its own line.",
    ),
}


def is_refused(predicate: Indicator, program: Program) -> bool:
    """Whether an undefined predicate has a meaning in ProbLog or Prolog, so that it must not just fail."""
    name = predicate[0]
    return predicate in PROBLOG_ONLY or (
        name in _REFUSED and all(name != own for own, _ in program.predicates)
    )


def why_undefined(predicate: Indicator, program: Program, missing: Sequence[Module]) -> str:
    """The cause, and advice. `missing` has the modules that the program names and that were not loaded."""
    name, shown = predicate[0], show_indicator(predicate)
    if is_refused(predicate, program):
        return f"{'the cut (!)' if name == '!' else shown} is not supported\n{_REFUSED.get(name, '')}".strip()
    if all(name != own for own, _ in program.predicates) and (refusal := foreign_predicate(predicate)):
        return refusal
    if home := next(iter(libraries_of(predicate)), None):
        advice = [f"If it is that of library({home}), add ':- use_module(library({home})).'"]
    else:
        advice = [*_nearest(name, program), *map(_maybe_from, missing)]
    fallback = f"If it is meant to be false, add ':- dynamic {shown}.' or ':- unknown(fail).'"
    return "\n".join([f"no clause defines {shown}", *(advice or [fallback])])


def _nearest(name: str, program: Program) -> list[str]:
    from difflib import get_close_matches

    exported = (predicate for library in IN_CLAUSES for predicate in exports(library))
    functions = (function.predicate for function in program.functions)
    known = dict.fromkeys([*program.predicates, *functions, *BUILTINS, *exported])
    names = dict.fromkeys(other for other, _ in known if other[:1].isalpha())
    return [
        f"Did you mean {' or '.join(show_indicator(other) for other in known if other[0] == nearest)}?"
        for nearest in get_close_matches(name, names, n=1, cutoff=0.7)
    ]


def _maybe_from(module: Module) -> str:
    is_python = type(module.target) is str
    fate = "runs only with --allow-python (allow_python=True)" if is_python else "is not supported"
    return f"It may come from {module.name} ({module.location}), which {fate}."
