"""Terms as text, in ProbLog's style. What is printed reads back as the same term."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from plp.language.operators import INFIX, PREFIX
from plp.language.terms import (
    CONS,
    NIL,
    Indicator,
    Real,
    String,
    Struct,
    Term,
    Var,
    indicator,
    join,
    operands,
    split_list,
)

ARGUMENT = 999  # the highest priority that needs no brackets between commas
_PLAIN = re.compile(r"[a-z][A-Za-z0-9_]*|\[\]")
_USUALLY_NAMES = {"table", "dynamic", "discontiguous", "as", "xor", "div", "rdiv"}  # though operators too
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_IN_ATOM = str.maketrans(_ESCAPES | {"'": "\\'"})
_IN_STRING = str.maketrans(_ESCAPES | {'"': '\\"'})

_Piece = str | tuple[Term, int]  # finished text, or a term and the priority that it may have


def show(term: Term, priority: int = 1200) -> str:
    if type(term) is not Struct:
        return _show_leaf(term)
    if term.depth == 1 and term.name != CONS and term.name not in INFIX and term.name not in PREFIX:
        return f"{_show_functor(term.name)}({','.join(map(_show_leaf, term.args))})"
    return _joined([(term, priority)])


def show_argument(term: Term) -> str:
    """An argument of an answer. Of a body such as `(a,b);c`, ProbLog brackets the branches alone."""
    branches = operands(term, ";") if type(term) is Struct and term.name == ";" else []
    if any(indicator(branch) == (",", 2) for branch in branches) and join(";", branches) == term:
        return _joined(_separated(branches, ";"))
    return show(term, ARGUMENT)


def _joined(pieces: list[_Piece]) -> str:
    parts: list[str] = []
    pending = pieces[::-1]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            parts.append(piece)
        else:
            pending += reversed(_pieces(*piece))
    return "".join(parts)


def show_clause(labels: Sequence[str], heads: Sequence[Term], body: Sequence[Term]) -> str:
    shown = [show(head, ARGUMENT) for head in heads]
    text = (
        "; ".join(f"{label}::{head}" for label, head in zip(labels, shown, strict=True))
        if labels
        else shown[0]
    )
    return f"{text} :- {', '.join(show(goal, ARGUMENT) for goal in body)}." if body else f"{text}."


def show_atom(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else f"'{name.translate(_IN_ATOM)}'"


def show_indicator(predicate: Indicator) -> str:
    name, arity = predicate
    return f"{name if name in INFIX or name == '!' else show_atom(name)}/{arity}"


def show_fraction(number: Fraction) -> str:
    """An exact number: as a decimal if it has a short one, and as a ratio otherwise."""
    for places in range(16):  # ProbLog rounds away any later digit
        if 10**places % number.denominator == 0:
            return f"{Decimal(f'{number * 10**places}e-{places}'):f}"
    return show_ratio(number)


def show_ratio(number: Fraction) -> str:
    numerator, denominator = _show_leaf(number.numerator), _show_leaf(number.denominator)
    return numerator if number.denominator == 1 else f"{numerator}/{denominator}"


def _show_functor(name: str) -> str:
    return name if name == "-" else f"'{name}'" if name in (NIL, "not") else show_atom(name)


def _show_leaf(term: Term) -> str:
    if type(term) is str:
        return show_atom(term)
    if type(term) is int:
        return str(Decimal(term))  # `str` itself refuses an integer of over 4,300 digits
    if type(term) is Real:
        return repr(term.value)
    if type(term) is String:
        return f'"{term.text.translate(_IN_STRING)}"'
    assert type(term) is Var
    return term.name


def _pieces(term: Term, priority: int) -> list[_Piece]:
    if type(term) is not Struct:
        text = _show_leaf(term)
        ambiguous = text in INFIX or text in PREFIX or (text[0] == "-" and priority < 200)
        return [f"({text})" if ambiguous and priority < ARGUMENT else text]
    if term.name == CONS and len(term.args) == 2:
        items, tail = split_list(term)
        end: list[_Piece] = ["]"] if tail == NIL else [" | ", (tail, ARGUMENT), "]"]
        return ["[", *_separated(items, ", "), *end]
    operator = {1: PREFIX, 2: INFIX}.get(len(term.args), {}).get(term.name)
    is_negated_number = term.name == "-" and len(term.args) == 1 and isinstance(term.args[0], int | Real)
    if operator is None or operator.name != term.name or term.name in _USUALLY_NAMES or is_negated_number:
        return [_show_functor(term.name), "(", *_separated(list(term.args), ","), ")"]
    last = term.args[-1]
    gap = " " if term.name.isalpha() else ""
    pieces: list[_Piece] = [(term.args[0], operator.left), gap] if len(term.args) == 2 else []
    apart = term.name == "^"  # it has the priority of *, and only brackets say how the two group
    pieces += [term.name, gap or _space_before(term.name, last), (last, operator.right - apart)]
    return ["(", *pieces, ")"] if operator.priority + apart > priority else pieces


def _space_before(operator: str, operand: Term) -> str:
    """Keep two operators apart where they would read as a third, as `<` and `-` do."""
    while type(operand) is Struct and len(operand.args) == 2 and operand.name in INFIX:
        operand = operand.args[0]
    start = operand.name if type(operand) is Struct else _show_leaf(operand)
    return " " if operator != "," and start[:1] in ("-", "+", "\\") else ""


def _separated(items: list[Term], separator: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    for item in items:
        pieces += [separator, (item, ARGUMENT)]
    return pieces[1:]
