"""What if: a program with other probabilities for some of its facts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

from compile.errors import InputError, PlpError
from compile.monitor import Notice
from compile.source import Location
from plp.language.asking import read_goal
from plp.language.asp.forms import Probabilistic
from plp.language.asp.program import AnswerSetProgram
from plp.language.printing import show
from plp.language.probabilities import IF_EQUAL, distribution, probability
from plp.language.program import Clause, FactTable, Program, gather
from plp.language.tables.cells import chance_of
from plp.language.tables.facts import Chance
from plp.language.terms import Struct, Term, arguments, indicator, is_ground, join, variables
from plp.language.unification import Bindings, substitute, unify_all

MAX_LISTED = 5


class _Head(NamedTuple):
    """A head that an atom matches: a row of a table, or one of the heads of a clause or a statement."""

    part: int
    position: int
    is_fact: bool
    location: Location


def with_probabilities(program: Program, changes: Iterable[tuple[Any, object]], origin: str) -> Program:
    """Each change is an atom, which may have variables, and the probability of the facts that it matches.

    If it matches no fact, it sets the probability that a rule gives to that head.
    """
    statements = program.statements if isinstance(program, AnswerSetProgram) else ()
    parts: list[Any] = [*statements, *program.parts]
    changed: dict[int, Location] = {}  # the parts, each with the last change to it
    for text, value in changes:
        atom, _, asked_at = read_goal(text, origin)
        try:
            chance = chance_of(value)
            for head in _matching(parts, atom):
                if not isinstance(part := parts[head.part], FactTable):
                    parts[head.part] = _set(part, head.position, atom, chance)
                else:
                    if head.part not in changed:
                        parts[head.part] = replace(part, chances=list(part.chances))
                    parts[head.part].chances[head.position] = chance
                changed[head.part] = asked_at
        except PlpError as error:
            raise type(error)(error.message, asked_at) from None
    warnings = list(program.warnings)
    for number, asked_at in changed.items():
        if isinstance(clause := parts[number], Clause) and clause.distribution:
            parts[number] = _weighed(clause, asked_at, warnings)
    program = replace(program, clauses=gather(parts[len(statements) :]), warnings=tuple(warnings))
    if isinstance(program, AnswerSetProgram):
        return replace(program, statements=tuple(parts[: len(statements)]))
    return program


def _matching(parts: Sequence[Any], atom: Term) -> list[_Head]:
    heads = [head for number, part in enumerate(parts) for head in _heads(number, part, atom)]
    heads = [head for head in heads if head.is_fact] or heads
    if not heads:
        raise InputError(
            f"no fact, and no rule with a probability, has the head {show(atom)}\n"
            "To say that an atom is true or false, give it as evidence."
        )
    if len(heads) > 1 and is_ground(atom):
        places = ", ".join(str(head.location) for head in heads[:MAX_LISTED])
        raise InputError(
            f"{show(atom)} has {len(heads):,} probabilities, so none is the one to set: {places}"
        )
    return heads


def _heads(number: int, part: object, atom: Term) -> Iterator[_Head]:
    if isinstance(part, FactTable) and part.predicate == indicator(atom):
        values = arguments(atom)
        given = tuple(column for column, value in enumerate(values) if is_ground(value))
        for row in part.index(given).get(itemgetter(*given)(values) if given else (), ()):
            if unify_all(values, part.rows[row], {}):
                yield _Head(number, row, True, part.locations[row])
    elif isinstance(part, Clause) and not part.has_value:
        for position, head in enumerate(part.heads):
            if (part.labels or (not part.body and is_ground(head))) and unify_all([atom], [head], {}):
                yield _Head(number, position, not part.body, part.location)
    elif isinstance(part, Probabilistic):
        for position, text in enumerate(part.heads):
            with suppress(PlpError):  # clingo has terms that are not read here, such as 1..3
                if is_ground(head := read_goal(text, "")[0]) and unify_all([atom], [head], {}):
                    yield _Head(number, position, not part.body, part.location)


def _set(part: Any, position: int, atom: Term, chance: Chance) -> Any:
    """The clause or the statement with a new label for this head."""
    if isinstance(part, Probabilistic):
        ends = (str(chance.probabilities[0]),)
        return part._replace(labels=(*part.labels[:position], ends, *part.labels[position + 1 :]))
    label, bindings, chances = chance.label, Bindings(), chance if len(part.heads) == 1 else part.distribution
    unify_all([atom], [part.heads[position]], bindings)
    if bound := [variable for variable in variables(part.heads[position]) if variable in bindings]:
        # Only some instances change, and the label tells them from the others once it is ground.
        old, values = part.labels[position], substitute(join("-", bound), bindings)
        if indicator(old)[0] in ("t", "?") or not set(variables(values)) <= set(part.variables):
            raise InputError(f"the clause at {part.location} can only be set for all its instances")
        label, chances = Struct(IF_EQUAL, (join("-", bound), values, label, old)), None
    labels = (*part.labels[:position], label, *part.labels[position + 1 :])
    used = variables(*part.heads, *part.body, *labels)
    return replace(part, labels=labels, distribution=chances, variables=tuple(used))


def _weighed(clause: Clause, asked_at: Location, warnings: list[Notice]) -> Clause:
    """With the distribution of its new labels. A disjunction is checked only once all of them are set."""
    try:
        chances = distribution(list(map(probability, clause.labels)))
    except InputError as error:
        advice = f"Set the other heads of the clause at {clause.location} too."
        raise InputError(f"{error.message.splitlines()[0]}\n{advice}", asked_at) from None
    if chances.rest and clause.distribution and not clause.distribution.rest:
        message = (
            f"no head of the clause at {clause.location} now holds with probability {float(chances.rest):g}"
        )
        warnings.append(Notice(f"{message}\nSet its other heads too, if one of them must hold.", asked_at))
    return replace(clause, distribution=chances)
