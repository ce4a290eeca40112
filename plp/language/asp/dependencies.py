"""Which predicates of an answer-set program depend on which."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from compile.clingo import ast, parse
from compile.graphs.components import reachable
from compile.source import Location
from plp.language.asp.forms import Plain, Probabilistic, Statement, Statistical
from plp.language.asp.text import signatures
from plp.language.terms import Indicator


class Shape(NamedTuple):
    """The predicates of a rule."""

    kind: str  # "normal", "choice" or "disjunctive"; a constraint is a normal rule with no head
    heads: list[Indicator]
    goals: list[tuple[Indicator, bool]]  # each with whether it is negated
    location: Location
    is_bounded: bool = False  # its head has bounds
    has_conditional_head: bool = False  # in a disjunction


class Outline:
    """The dependencies of a program's predicates. Reading them is slow, so it waits until they are needed."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._statements = statements

    def is_recursive(self, rule: Shape) -> bool:
        below = reachable((goal for goal, _ in rule.goals), lambda predicate: self._goals.get(predicate, ()))
        return not set(rule.heads).isdisjoint(below)

    @cached_property
    def _goals(self) -> dict[Indicator, set[Indicator]]:
        found: dict[Indicator, set[Indicator]] = {}
        for rule in shapes(self._statements):
            for head in rule.heads:
                found.setdefault(head, set()).update(goal for goal, _ in rule.goals)
        return found


def shapes(statements: Iterable[Statement]) -> Iterator[Shape]:
    for statement in statements:
        match statement:
            case Plain(text, location) if not text.startswith("#") or "{" in text:
                yield from _shapes(text, location)
            case Probabilistic(_, heads, body, location):
                for head in heads:
                    yield from _shapes(f"{head} :- {body}.", location)
            case Statistical(consequent, antecedent, _, _, location):
                yield from _shapes(f"0 {{{consequent}}} :- {antecedent}.", location)


def uncertain_rules(statements: Sequence[Statement]) -> set[int]:
    """The numbers of the plain rules that derive a predicate which depends on a probability."""
    rules = [(number, rule) for number, statement in enumerate(statements) for rule in shapes([statement])]
    readers: dict[Indicator, set[Indicator]] = {}
    for _, rule in rules:
        for goal, _ in rule.goals:
            readers.setdefault(goal, set()).update(rule.heads)
    chosen = (head for n, rule in rules if type(statements[n]) is Probabilistic for head in rule.heads)
    uncertain = set(reachable(chosen, lambda predicate: readers.get(predicate, ())))
    return {n for n, rule in rules if type(statements[n]) is Plain and not uncertain.isdisjoint(rule.heads)}


def children(node: ast.AST) -> Iterator[ast.AST]:
    for child in (getattr(node, key) for key in node.child_keys):
        yield from [child] if isinstance(child, ast.AST) else child or ()


def descendants(*nodes: ast.AST) -> Iterator[ast.AST]:
    """The nodes and all that are below them."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def variables_in(*nodes: ast.AST) -> set[str]:
    return {node.name for node in descendants(*nodes) if node.ast_type == ast.ASTType.Variable}


def predicates_of(node: ast.AST) -> list[Indicator]:
    atoms = (part for part in descendants(node) if part.ast_type == ast.ASTType.SymbolicAtom)
    return [predicate for atom in atoms for predicate in _of_atom(atom.symbol)]


def _shapes(text: str, location: Location) -> Iterator[Shape]:
    if facts := signatures(text.removesuffix(".").strip().removesuffix(":-")):
        yield Shape("normal", facts, [], location)
        return
    for rule in (node for node in parse(text) if node.ast_type == ast.ASTType.Rule):
        head = rule.head
        if head.ast_type == ast.ASTType.Literal:
            kind, literals, conditions = "normal", [head], []
        else:
            kind = "disjunctive" if head.ast_type == ast.ASTType.Disjunction else "choice"
            elements = [n for n in descendants(head) if n.ast_type == ast.ASTType.ConditionalLiteral]
            literals, conditions = [e.literal for e in elements], [c for e in elements for c in e.condition]
        is_bounded = kind == "choice" and bool(head.left_guard or head.right_guard)
        derived = [pair for literal in literals for pair in _predicates(literal)]
        goals = [pair for literal in (*conditions, *rule.body) for pair in _predicates(literal)]
        heads = [predicate for predicate, is_negated in derived if not is_negated]
        goals += [pair for pair in derived if pair[1]]
        yield Shape(kind, heads, goals, location, is_bounded, kind == "disjunctive" and bool(conditions))


def _predicates(literal: ast.AST) -> Iterator[tuple[Indicator, bool]]:
    """An aggregate or a condition may turn either way with its atoms, so those count with both signs."""
    is_plain = literal.ast_type == ast.ASTType.Literal and literal.atom.ast_type == ast.ASTType.SymbolicAtom
    signs = [literal.sign != ast.Sign.NoSign] if is_plain else [False, True]
    return ((predicate, sign) for predicate in predicates_of(literal) for sign in signs)


def _of_atom(term: ast.AST) -> list[Indicator]:
    if term.ast_type == ast.ASTType.Pool:
        return [predicate for member in term.arguments for predicate in _of_atom(member)]
    if term.ast_type == ast.ASTType.UnaryOperation:
        return [(f"-{name}", arity) for name, arity in _of_atom(term.argument)]
    return [(term.name, len(term.arguments))]
