"""What modules need beyond being read: predicates that are imported under new names, and private ones."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from compile.errors import InputError
from compile.source import Location, Source
from plp.language.goals import map_goals
from plp.language.libraries import SYSTEM
from plp.language.printing import show
from plp.language.program import QUESTIONS, Clause, Part
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    split_sign,
    subterms,
)


class Alias(NamedTuple):
    """`original as name`, in the list that `use_module` takes."""

    original: Indicator
    name: str
    is_from_library: bool
    location: Location


def aliases(imports: Sequence[Term], is_from_library: bool, location: Location) -> Iterator[Alias]:
    for part in subterms(*imports):
        match part:
            case Struct(name="as", args=(Struct(name="/", args=(str(old), int(arity))), str(new))):
                yield Alias((old, arity), new, is_from_library, location)
            case Struct(name="as", args=(_, _)):
                raise InputError(f"{show(part)} renames nothing: write member/2 as among", location.at("as"))


def link(parts: list[Part], modules: dict[Source, str], renamed: Sequence[Alias]) -> list[Part]:
    """The clauses, where a module keeps to itself each predicate that the rest of the program defines too."""
    if not modules and not renamed:
        return parts
    homes: dict[Indicator, dict[Source | None, None]] = {}
    for part in parts:
        source = part.location.source
        for predicate in _defines(part):
            homes.setdefault(predicate, {})[source if source in modules else None] = None
    hidden = {
        (source, predicate): f"{modules[source]}:{predicate[0]}"
        for predicate, sources in homes.items()
        for source in sources
        if source
        and predicate not in QUESTIONS
        and source is not (None if None in sources else next(iter(sources)))
    }
    linked = [new for part in parts for new in _with_private_names(part, hidden)]
    for (old, arity), new, is_from_library, location in renamed:
        if (new, arity) not in homes and new != old:
            private = [name for (_, predicate), name in hidden.items() if predicate == (old, arity)]
            target = SYSTEM + old if is_from_library and (old, arity) in homes else [old, *private][-1]
            args = tuple(Var(f"Argument{number + 1}") for number in range(arity))
            linked.append(Clause((compound(new, args),), (compound(target, args),), location, args))
    return linked


def _defines(part: Part) -> Collection[Indicator]:
    return (
        [indicator(split_sign(head)[0]) for head in part.heads]
        if isinstance(part, Clause)
        else [part.predicate]
    )


def _with_private_names(part: Part, hidden: dict[tuple[Source, Indicator], str]) -> Iterator[Part]:
    source = part.location.source

    def private(goal: Term) -> Term:
        name = hidden.get((source, indicator(goal)))
        return goal if name is None else compound(name, arguments(goal))

    if not any(home is source for home, _ in hidden):
        yield part
        return
    for clause in [part] if isinstance(part, Clause) else part:
        heads, body = (
            tuple(map_goals(goal, private) for goal in goals) for goals in (clause.heads, clause.body)
        )
        yield replace(clause, heads=heads, body=body)
