"""Refusing arithmetic that has left clingo's 32 bits, where it wraps round without a word.

The check follows the grounding, in two steps. First each term's magnitude is bounded by the largest numbers
in the ground atoms. That clears nearly every program, and is sound since the first term to wrap has operands
that are still right. The program is then grounded once more, with the doubtful terms worked out in Python,
so only a term that really wraps is refused.
"""

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from math import inf
from typing import NamedTuple

from compile.clingo import ClingoError, Grounder, Number, Symbol, SymbolicAtoms, SymbolType, ast, parse
from compile.errors import InputError
from compile.source import Location
from plp.language.asp.dependencies import children, predicates_of, variables_in
from plp.language.asp.gringo import Gringo, Piece
from plp.language.asp.scanning import MAX_INTEGER
from plp.language.asp.text import masked
from plp.language.terms import Indicator

_Kind, _Operator = ast.ASTType, ast.BinaryOperator

_ARITHMETIC = re.compile(r"[+*]|[\w')|]\s*-|#sum|#const")
_INTEGER = re.compile(r"(?<![\w'])\d+")
_AGGREGATES = _Kind.BodyAggregate, _Kind.HeadAggregate
_SUMS = ast.AggregateFunction.Sum, ast.AggregateFunction.SumPlus


def _power(base: int, exponent: int) -> int:
    """As in clingo, a negative exponent gives 0. A huge one is cut to one that also overflows."""
    return int(base ** min(exponent, 32 + exponent % 2)) if exponent >= 0 else 0


# Only these can overflow, as long as -2³¹ counts as an overflow too.
_OPERATIONS: dict[int, tuple[str, Callable[[int, int], int]]] = {
    _Operator.Plus.value: ("+", operator.add),
    _Operator.Minus.value: ("-", operator.sub),
    _Operator.Multiplication.value: ("*", operator.mul),
    _Operator.Power.value: ("**", _power),
}


def refuse_overflow(pieces: Sequence[Piece], atoms: SymbolicAtoms) -> None:
    """Raise `InputError` if a term or a sum wrapped when the pieces were grounded to these atoms."""
    parsed = {n: parse(text) for n, (text, _, _) in enumerate(pieces) if _ARITHMETIC.search(masked(text))}
    bounds = _Bounds(atoms, [statement for statements in parsed.values() for statement in statements])
    checked = list(pieces)
    for number, statements in parsed.items():
        if any(doubts := [list(bounds.doubts(statement)) for statement in statements]):
            place = pieces[number].location
            texts = (_watched(*pair, number, bounds, place) for pair in zip(statements, doubts, strict=True))
            checked[number] = Piece(" ".join(texts), place)
    if checked != list(pieces):
        replay = _Replay([piece.location for piece in pieces])
        try:
            Gringo(checked).ground(replay)
        except InputError as error:
            raise (replay.failure or error) from None


def overflow(cause: str, location: Location | None = None) -> InputError:
    advice = "Count in larger units. The ProbLog dialect has integers of any size."
    limit = f"clingo's integers end at {MAX_INTEGER:,}, since they have 32 bits"
    return InputError(f"{cause}: {limit}\n{advice}", location)


# The first step: bounds.

_Scope = Sequence[ast.AST]  # the literals that can bind a variable


class _Extent(NamedTuple):
    size: int  # the number of a predicate's ground atoms
    largest: int  # the greatest magnitude of a number in them


class _Bounds:
    """Upper bounds on magnitudes. Infinity stands for any that may not fit."""

    def __init__(self, atoms: SymbolicAtoms, statements: Iterable[ast.AST]) -> None:
        self._atoms = atoms
        self._constants = [node for node in statements if node.ast_type == _Kind.Definition]
        self._extent = cache(self._measure)

    def doubts(self, node: ast.AST, scope: _Scope = ()) -> Iterator[ast.AST]:
        """The sums and the outermost operations below the node that may overflow."""
        kind = node.ast_type
        if kind == _Kind.BinaryOperation:
            yield from [node] * (self.of_term(node, scope) == inf)
            return
        if kind in _AGGREGATES and node.function in _SUMS and self._of_aggregate(node, scope) == inf:
            yield node
        scope = [*_binders(node), *scope]
        for child in children(node):
            yield from self.doubts(child, scope)

    def of_term(self, term: ast.AST, scope: _Scope, unbound: float = inf) -> float:
        """`unbound` is the magnitude of a variable that nothing in the scope is known to bind."""
        kind = term.ast_type
        if kind == _Kind.Variable:
            return min(self._of_variable(term.name, scope), unbound)
        if kind == _Kind.SymbolicTerm and term.symbol.type == SymbolType.Number:
            return int(abs(term.symbol.number))
        if not (parts := [self.of_term(child, scope, unbound) for child in children(term)]):
            return max((self.of_term(c.value, ()) for c in self._constants if c.name == str(term)), default=0)
        if inf in parts:
            return inf
        if kind == _Kind.BinaryOperation:
            return _fitting(_of_operation(term.operator_type, *map(int, parts)))
        return max(parts) + (kind == _Kind.UnaryOperation)  # ~X is -X - 1

    def largest(self, node: ast.AST) -> int:
        """The greatest magnitude in the ground atoms of the predicates below the node."""
        return max((extent.largest for extent in self._extents(node)), default=0)

    def _of_variable(self, name: str, scope: _Scope) -> float:
        positive = [literal for literal in scope if _is_positive(literal)]
        for literal in positive:
            if name in _matched(literal.atom):
                return self.largest(literal)
        for literal in positive:
            if (value := _assigned(name, literal.atom)) is not None:
                rest = [other for other in scope if other is not literal]
                bound = self._of_aggregate if value.ast_type == _Kind.BodyAggregate else self.of_term
                if (magnitude := bound(value, rest)) < inf:
                    return magnitude
        return inf

    def _of_aggregate(self, aggregate: ast.AST, scope: _Scope) -> float:
        total, fixed = 0.0, _global_variables(scope)
        for element in aggregate.elements:
            terms, binders = list(element.terms), _binders(element)
            is_weighted = terms and aggregate.function != ast.AggregateFunction.Count
            weight = self.of_term(terms[0], [*binders, *scope]) if is_weighted else 1
            total += max(weight, 1) * self._tuples(terms, binders, fixed)
        return _fitting(total)

    def _tuples(self, terms: Sequence[ast.AST], condition: _Scope, fixed: set[str]) -> float:
        """At most how many values the terms of an aggregate's element take."""
        count, free = 1, variables_in(*terms) - fixed
        for literal in filter(_is_positive, condition):
            if matched := free & _matched(literal.atom):
                count *= max(1, sum(extent.size for extent in self._extents(literal)))
                free -= matched
        return inf if free or any(re.search(r"\.\.|;", str(term)) for term in terms) else count

    def _extents(self, node: ast.AST) -> Iterator[_Extent]:
        return map(self._extent, predicates_of(node))

    def _measure(self, predicate: Indicator) -> _Extent:
        name, arity = predicate
        found = self._atoms.by_signature(name.removeprefix("-"), arity, positive=not name.startswith("-"))
        texts = [str(atom.symbol) for atom in found]
        return _Extent(len(texts), max(map(int, _INTEGER.findall(masked(" ".join(texts)))), default=0))


def _of_operation(operation: int, left: int, right: int) -> int:
    if operation in (_Operator.Division, _Operator.Modulo):
        return left
    if operation == _Operator.Multiplication:
        return left * right
    if operation == _Operator.Power:
        return _power(max(left, 1), right)
    return left + right if operation in _OPERATIONS else 2 * max(left, right)  # The others work on bits.


def _fitting(magnitude: float) -> float:
    return magnitude if magnitude <= MAX_INTEGER else inf


def _binders(node: ast.AST) -> list[ast.AST]:
    """The body of a statement, or the condition of an element."""
    found = getattr(node, "body", None) or getattr(node, "condition", [])
    return _binders(found) if isinstance(found, ast.AST) else list(found)


def _is_positive(literal: ast.AST) -> bool:
    return literal.ast_type == _Kind.Literal and literal.sign == ast.Sign.NoSign


def _matched(node: ast.AST) -> set[str]:
    """The variables that take their values straight from a ground atom."""
    if node.ast_type == _Kind.Variable:
        return {node.name}
    is_plain = node.ast_type in (_Kind.SymbolicAtom, _Kind.Function, _Kind.UnaryOperation)
    return set().union(*map(_matched, children(node))) if is_plain else set()


def _assigned(name: str, atom: ast.AST) -> ast.AST | None:
    """The term or the aggregate that a literal's atom equates the variable with."""
    if atom.ast_type == _Kind.Comparison:
        sides: list[tuple[ast.AST, ast.AST]] = [(atom.guards[0], atom.term)]
    else:
        guards = (atom.left_guard, atom.right_guard) if atom.ast_type == _Kind.BodyAggregate else ()
        sides = [(guard, atom) for guard in guards if guard]
    for guard, other in sides:
        if guard.comparison == ast.ComparisonOperator.Equal and name in (str(guard.term), str(other)):
            return other if name == str(guard.term) else guard.term
    return None


def _global_variables(body: _Scope) -> set[str]:
    """Those that occur outside the elements of aggregates and outside conditional literals."""
    atoms = [literal.atom for literal in body if literal.ast_type == _Kind.Literal]
    parts = [part for atom in atoms for part in children(atom) if not hasattr(part, "condition")]
    return variables_in(*parts)


# The second step: grounding again.


class _Replay:
    """The functions that the watched program calls. Each is given the number of its piece."""

    def __init__(self, locations: Sequence[Location]) -> None:
        self.failure: InputError | None = None  # clingo raises only a copy, without its attributes
        self._locations = locations
        self._seen: set[tuple[Symbol, ...]] = set()
        self._totals: Counter[tuple[Symbol, Symbol, bool]] = Counter()

    def operate(self, piece: Symbol, operation: Symbol, left: Symbol, right: Symbol) -> list[Symbol]:
        if not left.type == right.type == SymbolType.Number:
            return []
        sign, function = _OPERATIONS[operation.number]
        if abs(value := function(left.number, right.number)) > MAX_INTEGER:
            self.failure = overflow(f"{left} {sign} {right} overflows", self._locations[piece.number])
            raise RuntimeError
        return [Number(value)]

    def weigh(self, piece: Symbol, instance: Symbol, weight: Symbol, *rest: Symbol) -> Symbol:
        """The positive weights and the negative ones must each fit, since any of them may be absent."""
        if weight.type == SymbolType.Number and (key := (piece, instance, weight, *rest)) not in self._seen:
            self._seen.add(key)
            self._totals[side := (piece, instance, weight.number > 0)] += abs(weight.number)
            if self._totals[side] > MAX_INTEGER:
                location = self._locations[piece.number]
                self.failure = overflow("the sum of an aggregate's weights overflows", location)
                raise RuntimeError
        return weight


def _watched(statement: ast.AST, doubts: list[ast.AST], piece: int, bounds: _Bounds, place: Location) -> str:
    """The statement, with calls of `_Replay` in place of its doubtful parts."""
    watched: set[ast.Location] = set()
    for doubt in doubts:
        if _is_safe(_Watcher(statement, watched | {doubt.location}, piece).text):
            watched.add(doubt.location)
        # A term such as X+1 in p(X+1) may be all that binds X. clingo then solves for X, which must fit.
        elif bounds.of_term(doubt, (), unbound=1) + bounds.largest(statement) > MAX_INTEGER:
            raise overflow(f"solving {doubt} for its variable may overflow", place)
    return _Watcher(statement, watched, piece).text


def _is_safe(text: str) -> bool:
    grounder = Grounder()
    try:
        grounder.add(f"#program unused. {text}")  # Every part is checked, and only the base is grounded.
        grounder.ground()
    except ClingoError:
        return False
    return True


class _Watcher(ast.Transformer):
    def __init__(self, statement: ast.AST, watched: set[ast.Location], piece: int) -> None:
        self._statement, self._watched, self._piece = statement, watched, piece

    @cached_property
    def text(self) -> str:
        return str(self(self._statement, False))

    def visit_BinaryOperation(self, term: ast.AST, is_inside: bool) -> ast.AST:
        is_inside = is_inside or term.location in self._watched
        term = term.update(**self.visit_children(term, is_inside))
        if not is_inside or term.operator_type not in _OPERATIONS:
            return term
        return self._call("operate", _number(term, term.operator_type), term.left, term.right)

    def visit_BodyAggregate(self, aggregate: ast.AST, is_inside: bool) -> ast.AST:
        aggregate = aggregate.update(**self.visit_children(aggregate, is_inside))
        if aggregate.location not in self._watched:
            return aggregate
        # Each value of the global variables makes a sum of its own, and so does each aggregate of a rule.
        names = variables_in(*aggregate.elements) & _global_variables(self._statement.body)
        places = [_number(aggregate, number) for number in aggregate.location.begin[1:]]
        key = [*places, *(ast.Variable(aggregate.location, name) for name in sorted(names))]
        instance = ast.Function(aggregate.location, "", key, False)
        elements = [
            element.update(terms=[self._call("weigh", instance, *terms), *terms[1:]])
            for element in aggregate.elements
            if (terms := list(element.terms))
        ]
        return aggregate.update(elements=elements)

    visit_HeadAggregate = visit_BodyAggregate

    def _call(self, name: str, first: ast.AST, *others: ast.AST) -> ast.AST:
        return ast.Function(first.location, name, [_number(first, self._piece), first, *others], True)


def _number(beside: ast.AST, number: int) -> ast.AST:
    return ast.SymbolicTerm(beside.location, Number(number))
