"""Prolog terms. An atom is a `str` and an integer is an `int`; the other kinds have classes here.

Lists of many thousands of items are ordinary terms, so nothing here recurses on a term's depth.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias, TypeVar

Indicator: TypeAlias = tuple[str, int]  # a predicate's name and arity
T = TypeVar("T")

NIL = "[]"
CONS = "."
NOT = "\\+"
BRACES = "{}"
AGGREGATE = "<>"  # `sum<X>` is read as '<>'(sum, X)
SHALLOW = 32  # up to this depth, Python's own recursive comparison is safe


class Var:
    """A variable. Two are the same only if they are one object; the name is for messages."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Real:
    """A float. Unlike Python's, it differs from the equal integer, and it keeps its written digits."""

    value: float
    digits: str = field(default="", compare=False)

    def exact(self) -> Fraction:
        return Fraction(self.digits or repr(self.value))


@dataclass(frozen=True, slots=True)
class String:
    """Text in double quotes."""

    text: str


class Struct:
    """A compound term, which is never changed once built."""

    __slots__ = ("_hash", "args", "depth", "ground", "name")

    def __init__(self, name: str, args: tuple[Term, ...]) -> None:
        depth, ground = 0, True
        for arg in args:
            if type(arg) is Struct:
                if arg.depth > depth:
                    depth = arg.depth
                if not arg.ground:
                    ground = False
            elif type(arg) is Var:
                ground = False
        self.name = name
        self.args = args
        self.depth: int = depth + 1
        self.ground: bool = ground
        self._hash = hash((name, args))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if type(other) is not Struct or self._hash != other._hash:
            return False
        if self.depth <= SHALLOW:
            return self.name == other.name and self.args == other.args
        pairs: list[tuple[Term, Term]] = [(self, other)]
        while pairs:
            left, right = pairs.pop()
            if type(left) is Struct and type(right) is Struct and left is not right:
                if left.name != right.name or len(left.args) != len(right.args):
                    return False
                pairs += zip(left.args, right.args, strict=True)
            elif left is not right and left != right:
                return False
        return True

    def __reduce__(self) -> tuple[Callable[..., Term], tuple[object, ...]]:
        """Pickle recurses, so a deep term goes as a flat list. The hash is worked out anew on arrival."""
        if self.depth <= SHALLOW:
            return Struct, (self.name, self.args)
        return _assemble, ([indicator(part) if type(part) is Struct else part for part in subterms(self)],)

    def __repr__(self) -> str:
        return f"Struct({self.name!r}, {self.args if self.depth <= SHALLOW else '...'})"


Term: TypeAlias = str | int | Real | String | Var | Struct


def _assemble(parts: list[Term | Indicator]) -> Term:
    """The term with these parts in prefix order, where a name and an arity stand for a compound part."""
    built: list[Term] = []
    for part in reversed(parts):
        if isinstance(part, tuple):
            part = Struct(part[0], tuple([built.pop() for _ in range(part[1])]))
        built.append(part)
    return built[0]


def compound(name: str, args: Sequence[Term]) -> Term:
    return Struct(name, tuple(args)) if args else name


def arguments(term: Term) -> tuple[Term, ...]:
    return term.args if type(term) is Struct else ()


def add_arguments(closure: Term, extra: Sequence[Term]) -> Term:
    return compound(indicator(closure)[0], [*arguments(closure), *extra])


def indicator(term: Term) -> Indicator:
    """The predicate that a goal calls. What cannot be called has the arity -1."""
    if type(term) is Struct:
        return term.name, len(term.args)
    return (term, 0) if type(term) is str else ("", -1)


def indicators(text: str) -> frozenset[Indicator]:
    """The predicates that a text such as `"succ/2 plus/3"` lists."""
    return frozenset((name, int(arity)) for name, _, arity in (w.rpartition("/") for w in text.split()))


def is_callable(term: Term) -> bool:
    return type(term) is Struct or type(term) is str


def is_ground(term: Term) -> bool:
    return term.ground if type(term) is Struct else type(term) is not Var


def subterms(*terms: Term) -> Iterator[Term]:
    """The terms and all their parts, from left to right."""
    pending = list(terms[::-1])
    while pending:
        term = pending.pop()
        yield term
        pending += arguments(term)[::-1]


def variables(*terms: Term) -> list[Var]:
    """The distinct variables, in order of first occurrence."""
    found: dict[Var, None] = {}
    pending = list(terms[::-1])
    while pending:
        term = pending.pop()
        if type(term) is Var:
            found[term] = None
        elif type(term) is Struct and not term.ground:
            pending += term.args[::-1]
    return list(found)


def fold(term: Term, leaf: Callable[[Term], T], branch: Callable[[str, list[T]], T]) -> T:
    """Compute a value from the leaves of a term up to its root."""
    values: list[T] = []
    for part in reversed(list(subterms(term))):
        if type(part) is Struct:
            values.append(branch(part.name, [values.pop() for _ in part.args]))
        else:
            values.append(leaf(part))
    return values[0]


def operands(term: Term, operator: str) -> list[Term]:
    """The parts of a nest of one binary operator, such as the goals of a conjunction."""
    parts, pending = [], [term]
    while pending:
        part = pending.pop()
        if type(part) is Struct and part.name == operator and len(part.args) == 2:
            pending += part.args[::-1]
        else:
            parts.append(part)
    return parts


def join(operator: str, parts: Sequence[Term]) -> Term:
    """Nest one or more parts to the right under a binary operator."""
    result = parts[-1]
    for part in reversed(parts[:-1]):
        result = Struct(operator, (part, result))
    return result


def make_list(items: Iterable[Term], tail: Term = NIL) -> Term:
    return join(CONS, [*items, tail])


def split_list(term: Term) -> tuple[list[Term], Term]:
    """A list's items and its tail, which is `NIL` for a proper list."""
    items = []
    while type(term) is Struct and term.name == CONS and len(term.args) == 2:
        items.append(term.args[0])
        term = term.args[1]
    return items, term


def split_sign(literal: Term) -> tuple[Term, bool]:
    """A literal's atom, and whether the literal is positive."""
    if type(literal) is Struct and literal.name == NOT and len(literal.args) == 1:
        return literal.args[0], False
    return literal, True
