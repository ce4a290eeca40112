"""Arithmetic as Python expressions, for when every operand is an integer and no divisor is zero."""

from plp.grounding.datalog.source import Source
from plp.language.terms import Struct, Term, Var, indicator

_FORMS = {
    ("+", 2): "({} + {})",
    ("-", 2): "({} - {})",
    ("*", 2): "({} * {})",
    ("//", 2): "({} // {})",
    ("mod", 2): "({} % {})",
    ("min", 2): "min({}, {})",
    ("max", 2): "max({}, {})",
    ("-", 1): "(-{})",
    ("abs", 1): "abs({})",
}
_COMPARISONS = {"<": "<", ">": ">", "=<": "<=", ">=": ">=", "=:=": "==", "=\\=": "!="}


def value_or(expression: Term, otherwise: str, source: Source) -> str:
    """Python for an expression's value, which evaluates `otherwise` where integers will not do."""
    guards: list[str] = []
    return _guarded(_written(expression, guards, source), guards, otherwise)


def comparison_or(test: Struct, otherwise: str, source: Source) -> str:
    guards: list[str] = []
    left, right = (_written(side, guards, source) for side in test.args)
    return _guarded(left and right and f"{left} {_COMPARISONS[test.name]} {right}", guards, otherwise)


def _guarded(quick: str | None, guards: list[str], otherwise: str) -> str:
    return (
        f"({quick} if {' and '.join(dict.fromkeys(guards)) or True} else {otherwise})" if quick else otherwise
    )


def _written(term: Term, guards: list[str], source: Source) -> str | None:
    if type(term) is int:
        return source.build(term)
    if type(term) is Var:
        guards.append(f"type({source.build(term)}) is int")
        return source.build(term)
    if type(term) is not Struct or indicator(term) not in _FORMS or term.depth > 40:
        return None
    operands = [_written(arg, guards, source) for arg in term.args]
    if None in operands:
        return None
    if term.name in ("//", "mod"):
        guards.append(str(operands[1]))
    return _FORMS[indicator(term)].format(*operands)
