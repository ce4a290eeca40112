"""What a predicate stands for: the program's clauses, a built-in, a library's clauses, or a refusal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

from compile.errors import InputError
from compile.monitor import Monitor
from compile.source import Location
from plp.grounding.auxiliary import DOMAIN, OPEN, is_auxiliary
from plp.grounding.database import Database, Entry
from plp.grounding.options import GroundingOptions
from plp.grounding.topdown.refusals import is_refused, why_undefined
from plp.grounding.topdown.steps import Site, Steps
from plp.language.builtins import BUILTINS
from plp.language.builtins.registry import SUCCESS, Builtin, Engine, Solution
from plp.language.libraries import ALWAYS_LOADED, IMPLIED, IN_CLAUSES, SYSTEM, libraries_of, library_clauses
from plp.language.printing import show_indicator
from plp.language.program import Program
from plp.language.terms import Indicator, Term, Var, indicator

Candidates: TypeAlias = Callable[[Term], Sequence[Entry]]  # the clauses that may match a goal
Meaning: TypeAlias = Builtin | Candidates

_CAVEATS = {
    ("min_member", 2): "gives the least member here, where ProbLog's gives the greatest",
    ("select", 4): "keeps the other items here, as in Prolog, where ProbLog's leaves them open",
    ("selectchk", 4): "keeps the other items here, as in Prolog, where ProbLog's leaves them open",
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
    steps = Steps(Database(replace(program, clauses=()), GroundingOptions()), Monitor())
    try:
        return Predicates(steps).meaning(predicate, Site("", place)) is _no_clauses
    except InputError:
        return False


class Predicates:
    def __init__(self, steps: Steps) -> None:
        self._database = steps.database
        self._program = steps.database.program
        self._monitor = steps.monitor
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
        return self._find(predicate) is not None or is_refused(predicate, self._program)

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
        if self._program.unknown_fails and not self._missing and not is_refused(predicate, self._program):
            return _no_clauses
        raise InputError(
            why_undefined(predicate, self._program, self._missing), site.location.at(predicate[0])
        )
