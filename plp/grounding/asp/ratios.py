"""Comparisons between aggregates, as single sums.

In `:- #count{X: a(X)} = A, #count{X: b(X)} = B, 10*A < 7*B.` clingo makes an instance for each pair of
values. The same rule with `#sum{10,0,X: a(X); -7,1,X: b(X)} < 0` has one instance, and one counter.
The two agree unless the rule is recursive through its aggregates.
"""

from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

from compile.clingo import SymbolType, ast, parse
from plp.language.asp.dependencies import descendants, variables_in

MAX_FACTOR = 10**6
CONSTANT = -1

# A linear form: the factor of each aggregate, by its place in the body, and of the `CONSTANT` 1.
Form: TypeAlias = dict[int, int]

_SUMS = ast.AggregateFunction.Count, ast.AggregateFunction.Sum


def as_sums(text: str, constants: Mapping[str, int]) -> str | None:
    """The rule with no variable for an aggregate's value, if those are only added up and compared."""
    rules = [node for node in parse(text) if node.ast_type == ast.ASTType.Rule]
    if len(rules) != 1 or any(node.ast_type == ast.ASTType.Pool for node in descendants(rules[0])):
        return None
    body, forms, others = list(rules[0].body), _Forms(constants), []
    for place, literal in enumerate(body):
        if (name := _assigned(literal)) and name not in forms.known:
            forms.known[name] = {place: 1}
        else:
            others.append(literal)
    aggregates = [body[place].atom for form in forms.known.values() for place in form]
    while definition := next(filter(forms.defines, others), None):
        others.remove(definition)
    kept, sums = [], []
    for literal in others:
        if (form := forms.difference(literal)) is not None and set(form) - {CONSTANT}:
            sums.append(_sum(form, body, literal))
        else:
            kept.append(literal)
    rest = [rules[0].head, *kept, *(element for aggregate in aggregates for element in aggregate.elements)]
    if not sums or not forms.known.keys().isdisjoint(variables_in(*rest)):
        return None
    return f"{rules[0].head} :- {'; '.join([*map(str, kept), *sums])}."


class _Forms:
    def __init__(self, constants: Mapping[str, int]) -> None:
        self._constants = constants
        self.known: dict[str, Form] = {}

    def defines(self, literal: ast.AST) -> bool:
        """Learn the form of a further variable, if the literal equates it with one."""
        sides = _sides(literal)
        if not sides or literal.atom.guards[0].comparison != ast.ComparisonOperator.Equal:
            return False
        for variable, term in (sides, sides[::-1]):
            is_new = _is_named_variable(variable) and variable.name not in self.known
            if is_new and (form := self._form(term)) and set(form) - {CONSTANT}:
                self.known[variable.name] = form
                return True
        return False

    def difference(self, literal: ast.AST) -> Form | None:
        """The left side of a comparison less its right side."""
        sides = _sides(literal)
        return _added(self._form(sides[0]), _scaled(self._form(sides[1]), -1)) if sides else None

    def _form(self, term: ast.AST) -> Form | None:
        match term.ast_type:
            case ast.ASTType.Variable:
                return self.known.get(term.name)
            case ast.ASTType.SymbolicTerm if term.symbol.type == SymbolType.Number:
                return {CONSTANT: term.symbol.number}
            case ast.ASTType.SymbolicTerm | ast.ASTType.Function if str(term) in self._constants:
                return {CONSTANT: self._constants[str(term)]}
            case ast.ASTType.UnaryOperation if term.operator_type == ast.UnaryOperator.Minus:
                return _scaled(self._form(term.argument), -1)
            case ast.ASTType.BinaryOperation:
                return _combined(term.operator_type, self._form(term.left), self._form(term.right))
        return None


def _combined(operator: int, left: Form | None, right: Form | None) -> Form | None:
    if operator in (ast.BinaryOperator.Plus, ast.BinaryOperator.Minus):
        return _added(left, _scaled(right, 1 if operator == ast.BinaryOperator.Plus else -1))
    if operator == ast.BinaryOperator.Multiplication:
        for factor, form in ((left, right), (right, left)):
            if factor is not None and set(factor) == {CONSTANT}:
                return _scaled(form, factor[CONSTANT])
    return None


def _scaled(form: Form | None, factor: int) -> Form | None:
    if form is None or any(abs(factor * value) > MAX_FACTOR for value in form.values()):
        return None
    return {key: factor * value for key, value in form.items()}


def _added(left: Form | None, right: Form | None) -> Form | None:
    if left is None or right is None:
        return None
    total = Counter(left)
    total.update(right)
    return dict(total)


def _sum(form: Form, body: list[ast.AST], comparison: ast.AST) -> str:
    elements = []
    for place, factor in form.items():
        for element in body[place].atom.elements if place != CONSTANT and factor else ():
            terms = [str(term) for term in element.terms]
            if body[place].atom.function == ast.AggregateFunction.Count:
                weight = str(factor)
            else:
                weight = f"({factor})*({terms.pop(0) if terms else 0})"
            condition = ", ".join(map(str, element.condition)) or "#true"
            elements.append(f"{','.join([weight, str(place), *terms])}: {condition}")
    relation = str(comparison.atom.guards[0]).split()[0]
    return f"#sum {{ {'; '.join(elements)} }} {relation} {-form.get(CONSTANT, 0)}"


def _assigned(literal: ast.AST) -> str | None:
    """The variable that a literal gives the value of a count or a sum."""
    if not _is_positive(literal, ast.ASTType.BodyAggregate) or literal.atom.function not in _SUMS:
        return None
    guards = [guard for guard in (literal.atom.left_guard, literal.atom.right_guard) if guard]
    is_assignment = len(guards) == 1 and guards[0].comparison == ast.ComparisonOperator.Equal
    return guards[0].term.name if is_assignment and _is_named_variable(guards[0].term) else None


def _sides(literal: ast.AST) -> tuple[ast.AST, ast.AST] | None:
    if _is_positive(literal, ast.ASTType.Comparison) and len(literal.atom.guards) == 1:
        return literal.atom.term, literal.atom.guards[0].term
    return None


def _is_positive(literal: ast.AST, kind: ast.ASTType) -> bool:
    is_literal = literal.ast_type == ast.ASTType.Literal
    return is_literal and literal.sign == ast.Sign.NoSign and literal.atom.ast_type == kind


def _is_named_variable(term: ast.AST) -> bool:
    return term.ast_type == ast.ASTType.Variable and term.name != "_"
