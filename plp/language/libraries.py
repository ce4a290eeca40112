"""The libraries that a program may import. Their clauses are in the folder `library`.

A program's own predicate replaces a library's of the same name, but only for the program. So the goals in
a library's clauses get names that no program defines: `$lists.append` for a predicate of that library, and
`$append` for the built-in or exported one.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from compile.source import Location, Source
from plp.language.builtins import BUILTINS
from plp.language.goals import CONTROL, map_goals
from plp.language.program import Clause
from plp.language.reader import read_clauses
from plp.language.terms import Indicator, Term, arguments, compound, indicator, indicators

ALWAYS_LOADED = ("lists", "apply", "pita")
IN_CLAUSES = (*ALWAYS_LOADED, "cut", "control", "aggregate", "collect", "scope")
LIBRARIES = (*IN_CLAUSES, "string", "db")
IMPLIED = {"collect": ("lists", "apply", "string"), "scope": ("lists",)}  # what importing one brings along
SYSTEM = "$"
DRAWS = indicators("select_uniform/4 select_weighted/4 select_weighted/5 sample_uniform1/3")  # probabilistic

_PREFIX = "<library "


def is_in_library(location: Location) -> bool:
    return location.source.name.startswith(_PREFIX)


@cache
def exports(library: str) -> tuple[Indicator, ...]:
    """The public predicates among a library's clauses, found without parsing them."""
    listed = re.search(r":- module\(\w+, \[(.*?)\]\)\.", _source(library).text, re.DOTALL)
    assert listed
    return tuple(sorted(indicators(re.sub(r"[(),]", "", listed[1]))))


def libraries_of(predicate: Indicator) -> Iterable[str]:
    """The libraries that export a predicate."""
    if predicate in BUILTINS:
        return filter(None, [BUILTINS[predicate].library])
    return (library for library in IN_CLAUSES if predicate in exports(library))


@cache
def library_clauses(library: str) -> list[Clause]:
    clauses = [clause for clause in read_clauses(_source(library)) if clause.heads]
    defined = {indicator(clause.heads[0]) for clause in clauses}

    def qualified(goal: Term) -> Term:
        name, _ = predicate = indicator(goal)
        if predicate in CONTROL or not name[:1].isalpha():
            return goal
        return compound(
            f"{SYSTEM}{library}.{name}" if predicate in defined else SYSTEM + name, arguments(goal)
        )

    return [replace(c, body=tuple(map_goals(goal, qualified) for goal in c.body)) for c in clauses]


@cache
def _source(library: str) -> Source:
    path = Path(__file__).with_name("library") / f"{library}.pl"
    return Source(f"{_PREFIX}{library}>", path.read_text(encoding="utf-8"))
