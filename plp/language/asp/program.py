"""An answer-set program: its statements, and the facts and questions that are added to it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

from compile.errors import InputError
from compile.source import Location, Source
from plp.language.asp.forms import (
    Declaration,
    Literal,
    Question,
    Statement,
)
from plp.language.program import EVIDENCE, QUERY, Program
from plp.language.terms import Indicator

DIALECTS = ("problog", "asp")
CLASSICAL_NEGATION = ("-", 1)  # the predicate of -a, where that is read as a term


@dataclass(frozen=True, eq=False, repr=False)
class AnswerSetProgram(Program):
    """Its `clauses` are only what is added to it: tables of facts, queries and evidence."""

    statements: tuple[Statement, ...] = ()

    def __add__(self, other: Program) -> "AnswerSetProgram":
        return _joined(self, other)

    def __radd__(self, other: Program) -> "AnswerSetProgram":
        return _joined(other, self)

    def __repr__(self) -> str:
        return "<Program in the asp dialect>"

    @property
    def semantics(self) -> str:
        """The one that it is answered under, unless another is asked for."""
        return next((s.semantics for s in reversed(self.statements) if type(s) is Declaration), "credal")

    @cached_property
    def predicates(self) -> tuple[Indicator, ...]:
        """The name of a classically negated one starts with its minus sign."""
        from plp.language.asp.dependencies import shapes

        own = (head for rule in shapes(self.statements) for head in rule.heads)
        return tuple(dict.fromkeys([*own, *Program(self.clauses).predicates]))

    def questions(self, *predicates: Indicator) -> list[Statement]:
        """The statements that are queries, or evidence, as far as these predicates name those."""
        return [statement for statement in self.statements if _is_among(statement, predicates)]

    def without(self, *predicates: Indicator) -> "AnswerSetProgram":
        kept = tuple(statement for statement in self.statements if not _is_among(statement, predicates))
        return _with_statements(super().without(*predicates), kept)

    def asking_everything(self) -> "AnswerSetProgram":
        atoms = (f"{name}({','.join('_' * arity)})" for name, arity in self.predicates)
        nowhere = Location(Source("<query>", ""), 0, 0)
        asked = (Question((Literal(atom, True),), (), "", nowhere) for atom in atoms)
        return self.without(QUERY) + AnswerSetProgram(statements=tuple(asked))


def require_problog(program: Program, task: str) -> None:
    if isinstance(program, AnswerSetProgram):
        raise InputError(
            f"{task} takes only the ProbLog dialect, and this program is read as asp\n"
            "If it is written in ProbLog's, say so with --dialect problog."
        )


def _is_among(statement: Statement, predicates: tuple[Indicator, ...]) -> bool:
    return type(statement) is Question and (QUERY if statement.goal else EVIDENCE[0]) in predicates


def _joined(first: Program, second: Program) -> AnswerSetProgram:
    parts = [part.statements for part in (first, second) if isinstance(part, AnswerSetProgram)]
    return _with_statements(Program.__add__(first, second), sum(parts, ()))


def _with_statements(program: Program, statements: tuple[Statement, ...]) -> AnswerSetProgram:
    inherited = {field.name: getattr(program, field.name) for field in fields(Program)}
    return replace(AnswerSetProgram(statements=statements), **inherited)
