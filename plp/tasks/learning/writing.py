"""The user's own program, with the learned numbers in place of its labels."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from compile.source import Source
from plp.language import tokens
from plp.language.asp.forms import Probabilistic
from plp.language.asp.program import AnswerSetProgram
from plp.language.printing import show, show_clause
from plp.language.probabilities import distribution, probability
from plp.language.program import Clause, Program, gather
from plp.language.terms import Real, Struct, Term, arguments, is_ground, join, operands, variables
from plp.language.unification import Bindings, substitute
from plp.tasks.learning.parameters import Family, Learnable, is_learnable

DIGITS = 8
_TOKEN = re.compile(
    rf"{tokens.COMMENT}|({tokens.QUOTED}|{tokens.STRING}|{tokens.NUMBER}|{tokens.WORD}|::|\S)"
)


class Instance(NamedTuple):
    """One of the clauses that take the place of a learnable one."""

    numbers: Sequence[Decimal | None]  # for each head, unless its start or its fixed label stays
    bindings: Bindings
    guards: Sequence[Term] = ()


def instances(learnable: Learnable, learned: Mapping[Family, Sequence[float]]) -> list[Instance]:
    """One for each of the clause's families, whose values end with the rest.

    A family with too short a key stands for the keys that no example has reached.
    """
    seen = [family for family in learned if len(family.key) == len(learnable.keys)]
    found = []
    for family, values in learned.items():
        numbers, guards = _numbers(learnable.clause, values), []
        if len(family.key) < len(learnable.keys):
            guards = [Struct("\\=", (join("-", learnable.keys), join("-", other.key))) for other in seen]
            is_computed = [
                any(v in learnable.keys for v in variables(_start(x))) for x in learnable.clause.labels
            ]
            numbers = [None if computed else n for n, computed in zip(numbers, is_computed, strict=True)]
        found.append(Instance(numbers, family.bindings, guards))
    return found


def _start(label: Term) -> Term:
    return arguments(label)[0] if is_learnable(label) else label


def _numbers(clause: Clause, values: Sequence[float]) -> list[Decimal | None]:
    """Rounded so that heads which sum to 1 still do, and those which sum to less never pass it."""
    *heads, rest = [Decimal(f"{value:.{DIGITS}g}") for value in values]
    learned = [index for index, label in enumerate(clause.labels) if is_learnable(label)]
    largest = max(learned, key=heads.__getitem__)
    if len(learned) == len(heads) and (not rest or sum(heads) >= 1):
        heads[largest] += 1 - rest - sum(heads)
    return [head if index in learned else None for index, head in enumerate(heads)]


def _text(number: Decimal) -> str:
    return f"{number.normalize():g}" if number % 1 else f"{number:.1f}"


def filled_program(program: Program, filled: Mapping[Learnable, list[Instance]]) -> Program:
    if isinstance(program, AnswerSetProgram):
        read = {id(old.statement): [_statement(old, new) for new in found] for old, found in filled.items()}
        statements = (new for old in program.statements for new in read.get(id(old), [old]))
        return replace(program, statements=tuple(statements))
    changed = {id(old.clause): [_clause(old.clause, new) for new in found] for old, found in filled.items()}
    return replace(
        program, clauses=gather(new for old in program.parts for new in changed.get(id(old), [old]))
    )


def _clause(clause: Clause, instance: Instance) -> Clause:
    def bound(terms: Sequence[Term]) -> tuple[Term, ...]:
        return tuple(substitute(term, instance.bindings) for term in terms)

    pairs = zip(instance.numbers, clause.labels, strict=True)
    labels = bound(
        [_start(label) if number is None else Real(float(number), _text(number)) for number, label in pairs]
    )
    heads, body = bound(clause.heads), (*bound(clause.body), *instance.guards)
    chances = distribution(list(map(probability, labels))) if all(map(is_ground, labels)) else None
    return Clause(heads, body, clause.location, tuple(variables(*heads, *body)), labels, chances)


def _statement(learnable: Learnable, instance: Instance) -> Probabilistic:
    """In an answer-set program the keys stay variables, and the body says which values they have."""
    from plp.grounding.asp.clauses import as_text

    old = learnable.statement
    assert old

    def values(joined: Term) -> str:
        return f"({', '.join(as_text(term, old.location) for term in operands(joined, '-'))})"

    triples = zip(instance.numbers, old.labels, learnable.clause.labels, strict=True)
    labels = tuple(
        (_text(number),) if number is not None else (show(_start(label)),) if is_learnable(label) else written
        for number, written, label in triples
    )
    goals = [f"{key.name} = {as_text(value, old.location)}" for key, value in instance.bindings.items()]
    goals += [" != ".join(map(values, arguments(guard))) for guard in instance.guards]
    return old._replace(labels=labels, body="; ".join(filter(None, [old.body.strip(), *goals])))


def _statement_text(statement: Probabilistic) -> str:
    pairs = zip(statement.labels, statement.heads, strict=True)
    heads = "; ".join(f"{label[0]}::{head.strip()}" for label, head in pairs)
    return f"{heads} :- {statement.body}." if statement.body else f"{heads}."


def filled_text(source: Source, filled: Mapping[Learnable, list[Instance]]) -> str:
    """The source, in which only its learnable clauses have changed."""
    own = {old.clause.location: old for old in filled if old.clause.location.source is source}
    parts, done = [], 0
    for location in sorted(own, key=lambda location: location.start):
        line = source.text[location.start - location.column + 1 : location.start]
        gap = f"\n{line}" if not line.strip() else " "
        old = own[location]
        texts = (
            _statement_text(_statement(old, new)) if old.statement else _clause_text(old.clause, new)
            for new in filled[old]
        )
        parts += [source.text[done : location.start], gap.join(texts)]
        done = location.end
    return "".join([*parts, source.text[done:]])


def _clause_text(clause: Clause, instance: Instance) -> str:
    text = clause.location.text
    found = [match for match in _TOKEN.finditer(text) if match[1]]
    labels, numbers = list(_label_spans(found)), [n for n in instance.numbers if n is not None]
    if instance.guards or len(labels) != len(numbers):  # there is no such text to edit
        new = _clause(clause, instance)
        return show_clause(list(map(show, new.labels)), new.heads, new.body)
    edits = {span: _text(number) for span, number in zip(labels, numbers, strict=False)}
    values = {variable.name: show(value, 0) for variable, value in instance.bindings.items()}
    outside = (match for match in found if not any(start <= match.start() < end for start, end in edits))
    edits |= {match.span(): values[match[1]] for match in outside if match[1] in values}
    for (start, end), replacement in sorted(edits.items(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _label_spans(found: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """Where each `t(...)` lies that stands before `::`."""
    opened: list[int] = []
    for index, match in enumerate(found):
        if match[1] == "(":
            opened.append(index)
        elif match[1] == ")" and opened and (start := opened.pop()) and found[start - 1][1] == "t":
            following = next((later[1] for later in found[index + 1 :] if later[1] != ")"), None)
            if following == "::":
                yield found[start - 1].start(), match.end()
