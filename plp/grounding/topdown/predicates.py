"""What a predicate stands for: the program's clauses, a built-in, a library's clauses, or a refusal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

from compile.errors import InputError
from compile.monitor import Monitor
from compile.source import Location
from plp.grounding.auxiliary import DOMAIN, OPEN, is_auxiliary
from plp.grounding.context import Context, Site
from plp.grounding.database import Database, Entry
from plp.grounding.options import GroundingOptions
from plp.language.builtins import BUILTINS
from plp.language.builtins.registry import SUCCESS, Builtin, Engine, Solution
from plp.language.dialect import PROBLOG_ONLY
from plp.language.libraries import (
    ALWAYS_LOADED,
    IMPLIED,
    IN_CLAUSES,
    SYSTEM,
    exports,
    libraries_of,
    library_clauses,
)
from plp.language.neighbours import foreign_predicate
from plp.language.printing import show_indicator
from plp.language.program import Module, Program
from plp.language.terms import Indicator, Term, Var, indicator

Candidates: TypeAlias = Callable[[Term], Sequence[Entry]]  # the clauses that may match a goal
Meaning: TypeAlias = Builtin | Candidates

_CAVEATS = {
    ("min_member", 2): "gives the least member here, where ProbLog's gives the greatest",
    ("select", 4): "keeps the other items here, as in Prolog, where ProbLog's leaves them open",
    ("selectchk", 4): "keeps the other items here, as in Prolog, where ProbLog's leaves them open",
}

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


def _no_clauses(_: Term) -> Sequence[Entry]:
    return ()


@cache
def _library(name: str) -> dict[Indicator, list[Entry]]:
    found: dict[Indicator, list[Entry]] = {}
    for clause in library_clauses(name):
        entries = found.setdefault(indicator(clause.heads[0]), [])
        entries.append(Entry(len(entries), clause, 0, clause.heads[0]))
    return found


def _in_library(library: str, predicate: Indicator) -> Meaning:
    return BUILTINS.get(predicate) or (lambda _: _library(library)[predicate])


def is_simply_false(predicate: Indicator, program: Program, place: Location) -> bool:
    """Whether a program lets a predicate that it does not define be false, with no library to define it."""
    context = Context(Database(replace(program, clauses=()), GroundingOptions()), Monitor())
    try:
        return Predicates(context).meaning(predicate, Site("", place)) is _no_clauses
    except InputError:
        return False


class Predicates:
    def __init__(self, context: Context) -> None:
        self._database = context.database
        self._program = context.database.program
        self._monitor = context.monitor
        self._known: dict[Indicator, Meaning] = {
            (n, 1): Builtin(n, "?", self._constants) for n in (DOMAIN, OPEN)
        }
        self._functions = {function.predicate: function for function in self._program.functions}
        loaded = {function.library for function in self._program.functions}
        self._missing = [module for module in self._program.missing_modules if module.target not in loaded]
        self._imported = {
            name for library in self._program.libraries for name in (library, *IMPLIED.get(library, ()))
        }

    def meaning(self, predicate: Indicator, site: Site) -> Meaning:
        """Raises `InputError` for a predicate that has none."""
        found = self._known.get(predicate)
        if found is None:
            found = self._known[predicate] = self._find(predicate) or self._unknown(predicate, site)
            if caveat := self._caveat(predicate):
                self._monitor.warn(f"{show_indicator(predicate)} {caveat}", site.location.at(predicate[0]))
        return found

    def is_defined(self, predicate: Indicator) -> bool:
        return self._find(predicate) is not None or _is_refused(predicate, self._program)

    def is_own(self, predicate: Indicator) -> bool:
        return predicate in self._database.own or predicate in self._functions

    def _find(self, predicate: Indicator) -> Meaning | None:
        name, arity = predicate
        if predicate in self._database.own:
            return self._database.own[predicate].candidates
        if predicate in self._functions:
            function: Builtin = self._functions[predicate]
            return function
        if is_auxiliary(name) or predicate in self._program.declared:
            return _no_clauses
        if predicate in BUILTINS and not BUILTINS[predicate].library:
            return BUILTINS[predicate]
        if name.startswith(SYSTEM):
            library, _, name = name.removeprefix(SYSTEM).rpartition(".")
            library = library if library in IN_CLAUSES else next(iter(libraries_of((name, arity))), "")
            return _in_library(library, (name, arity)) if library else BUILTINS.get((name, arity))
        loaded = (home for home in libraries_of(predicate) if home in ALWAYS_LOADED or home in self._imported)
        return next((_in_library(library, predicate) for library in loaded), None)

    def _constants(self, _: Engine, value: Term) -> Iterable[Solution]:
        return (Solution([(value, c)]) for c in self._database.constants) if type(value) is Var else SUCCESS

    def _caveat(self, predicate: Indicator) -> str | None:
        """Why ProbLog would answer differently, without complaint."""
        if self.is_own(predicate) or predicate in self._program.declared:
            return None
        home = next(iter(libraries_of(predicate)), None)
        if self._program.unknown_fails and home and self._imported.isdisjoint(libraries_of(predicate)):
            advice = f"\nAdd ':- use_module(library({home})).' if the library's is meant."
            if home not in ALWAYS_LOADED:
                return f"fails as unknown, since its library is not imported{advice}"
            if predicate != ("sample_uniform1", 3):
                return f"is the library's, where ProbLog would let it fail as unknown{advice}"
        return _CAVEATS.get(predicate)

    def _unknown(self, predicate: Indicator, site: Site) -> Meaning:
        if self._program.unknown_fails and not self._missing and not _is_refused(predicate, self._program):
            return _no_clauses
        raise InputError(
            _why_undefined(predicate, self._program, self._missing), site.location.at(predicate[0])
        )


def _is_refused(predicate: Indicator, program: Program) -> bool:
    """Whether an undefined predicate has a meaning in ProbLog or Prolog, so that it must not just fail."""
    name = predicate[0]
    return predicate in PROBLOG_ONLY or (
        name in _REFUSED and all(name != own for own, _ in program.predicates)
    )


def _why_undefined(predicate: Indicator, program: Program, missing: Sequence[Module]) -> str:
    """The cause, and advice. `missing` has the modules that the program names and that were not loaded."""
    name, shown = predicate[0], show_indicator(predicate)
    if _is_refused(predicate, program):
        return f"{'the cut (!)' if name == '!' else shown} is not supported\n{_REFUSED.get(name, '')}".strip()
    heads = (head for clause in program.outline for head in clause.heads)
    if all(name != own for own, _ in program.predicates) and (refusal := foreign_predicate(predicate, heads)):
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
