"""Arithmetic with ProbLog's meaning: Python's floats and unbounded integers.

These functions raise errors without a place; the caller knows the clause and adds it.
"""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from compile.errors import InputError, LimitError
from plp.language.printing import show, show_indicator
from plp.language.terms import SHALLOW, Indicator, Real, Struct, Term, fold

MAX_BITS = 1 << 22
DIGITS = 15  # what `is` computes is rounded, so that 0.1 + 0.2 unifies with 0.3
SHORT = 12  # a result that then has no more digits than these was a decimal with an error of rounding
SMALL = 1e-3  # from here on, ProbLog's 15 decimals keep more than `SHORT` significant digits

Number = int | float


def _check_size(bits: float) -> None:
    if bits > MAX_BITS:
        raise LimitError(f"this computes a number of more than {MAX_BITS:,} bits")


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(base, float) and not isinstance(exponent, float):
        size = max(abs(base.numerator), base.denominator).bit_length() - 1
        _check_size(size * abs(exponent))
    result = base**exponent
    if isinstance(result, complex):
        raise ValueError("the result is not a real number")
    return result


def _shift_left(number: int, places: int) -> int:
    _check_size(places)
    return number << places


_MATH = "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh lgamma gamma erf erfc"
_CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan, "epsilon": sys.float_info.epsilon}
_UNARY: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _MATH.split()},
    **dict.fromkeys(["integer", "truncate", "float_integer_part"], int),
    "+": operator.pos,
    "-": operator.neg,
    "\\": operator.invert,
    "abs": abs,
    "ceiling": math.ceil,
    "float": float,
    "float_fractional_part": lambda x: x - int(x),
    "floor": math.floor,
    "round": round,
    "sign": lambda x: (x > 0) - (x < 0),
}
_BINARY: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["**", "^"], _power),
    **dict.fromkeys(["//", "div"], operator.floordiv),
    **dict.fromkeys(["mod", "rem"], operator.mod),
    **dict.fromkeys(["xor", "#", "><"], operator.xor),
    **dict.fromkeys(["atan", "atan2"], math.atan2),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "/\\": operator.and_,
    "\\/": operator.or_,
    "<<": _shift_left,
    ">>": operator.rshift,
    "exp": math.pow,
    "max": max,
    "min": min,
}
FUNCTIONS: dict[Indicator, Callable[..., Any]] = {
    **{(name, 1): function for name, function in _UNARY.items()},
    **{(name, 2): function for name, function in _BINARY.items()},
}


def evaluate(expression: Term) -> Number:
    """The value of a ground expression."""
    if type(expression) is not Struct:
        return _number(expression)
    if expression.depth <= SHALLOW:
        values = [arg if type(arg) is int else evaluate(arg) for arg in expression.args]
        value: Number = _apply(expression.name, values)
    else:
        value = fold(expression, _number, _apply)
    return value


def evaluate_exactly(expression: Term) -> Fraction:
    """The value of a probability label: rational wherever the operations allow."""
    value = fold(expression, _rational, _apply_exactly)
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{show(expression)} is not a finite number")
    return Fraction(repr(value)) if isinstance(value, float) else Fraction(value)


def compute(expression: Term) -> Term:
    """What `is` makes of a ground expression. A number stays as it is, and a computed float is rounded."""
    if type(expression) is Real:
        return expression
    value = evaluate(expression)
    if isinstance(value, float) and abs(value) < SMALL:
        return Real(_rounded(value, max([abs(value), *(abs(evaluate(t)) for t in _summands(expression))])))
    return to_term(value)


def to_term(value: Number) -> Term:
    if isinstance(value, float):
        return Real(_rounded(value, abs(value)))
    _check_size(value.bit_length())
    return value


def _rounded(value: float, scale: float) -> float:
    """A float less its noise. The scale is its size, or that of the summands which cancelled to give it."""
    if not value or not math.isfinite(value):
        return value
    if scale < SMALL:
        return round(value, DIGITS - math.ceil(math.log10(scale)))
    if abs(value) > 1 and (short := float(f"{value:.{SHORT}g}")) == float(f"{value:.{DIGITS}g}"):
        return short
    return round(value, DIGITS)


def _summands(expression: Term) -> list[Term]:
    found, pending = [], [expression]
    while pending:
        part = pending.pop()
        if type(part) is Struct and part.name in ("+", "-"):
            pending += part.args
        elif part is not expression:
            found.append(part)
    return found


def _number(term: Term) -> Number:
    if type(term) is int:
        return term
    if type(term) is Real:
        return term.value
    if type(term) is str and term in _CONSTANTS:
        return _CONSTANTS[term]
    raise InputError(f"{show(term)} is not a number")


def _rational(term: Term) -> Any:
    return term.exact() if type(term) is Real and math.isfinite(term.value) else _number(term)


def _apply_exactly(name: str, values: list[Any]) -> Any:
    if name in ("/", "**", "^") and type(values[0]) is int:
        values = [Fraction(values[0]), *values[1:]]
    return _apply(name, values)


def _apply(name: str, values: list[Any]) -> Any:
    function = FUNCTIONS.get((name, len(values)))
    if function is None:
        raise InputError(f"{show_indicator((name, len(values)))} is not an arithmetic function")
    try:
        result = function(*values)
        if type(result) is float and math.isinf(result) and all(map(math.isfinite, values)):
            raise OverflowError  # Python's own * and + give infinity instead
    except InputError:  # from a random value that is not known
        raise
    except ZeroDivisionError:
        raise InputError("division by zero") from None
    except OverflowError:
        raise InputError(f"the result of {name} is too large for a float") from None
    except (ValueError, TypeError):
        raise InputError(f"{name} is not defined for {' and '.join(map(str, values))}") from None
    return result
