"""What is added to an answer-set program in ProbLog's terms: tables of facts, queries and evidence."""

import re

from compile.errors import InputError
from compile.source import Location
from plp.language.asp.forms import Literal, Plain, Probabilistic, Question, Statement
from plp.language.asp.scanning import MAX_INTEGER
from plp.language.asp.text import split
from plp.language.printing import show, show_ratio
from plp.language.program import QUERY, Clause
from plp.language.terms import NOT, String, Term, Var, arguments, fold, indicator, operands

_NAME = re.compile(r"_*[a-z][A-Za-z0-9_']*")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


def as_statement(clause: Clause) -> Statement:
    location = clause.location
    if clause.body or not clause.heads or (clause.labels and not clause.distribution):
        raise InputError("only facts can be added to a program in the asp dialect from another", location)
    if clause.is_question:
        return _question(clause)
    heads = tuple(_atom(head, location) for head in clause.heads)
    if not clause.distribution:
        return Plain(f"{heads[0]}.", location)
    labels = tuple((show_ratio(chance),) for chance in clause.distribution.probabilities)
    return Probabilistic(labels, heads, "", location)


def _question(clause: Clause) -> Question:
    (goal, *stated), location = arguments(clause.heads[0]), clause.location
    if indicator(clause.heads[0]) == QUERY:
        has_bar = len(split(location.text, r"\|")) == 2 and len(operands(goal, ";")) == 2
        asked, *given = operands(goal, ";") if has_bar else [goal]  # Prolog reads a bar as a semicolon
        return Question(_literals([asked], location), _literals(given, location), "", location)
    literals = _literals([goal], location)
    if stated in ([], ["true"]):
        return Question((), literals, "", location)
    if stated != ["false"] or len(literals) > 1:
        raise InputError("evidence says of a literal that it is true or false", location)
    return Question((), (Literal(literals[0].atom, not literals[0].value),), "", location)


def _literals(goals: list[Term], location: Location) -> tuple[Literal, ...]:
    literals = []
    for atom in (part for goal in goals for part in operands(goal, ",")):
        value = True
        while indicator(atom) in ((NOT, 1), ("not", 1)):
            atom, value = arguments(atom)[0], not value
        literals.append(Literal(_atom(atom, location), value))
    return tuple(literals)


def _atom(atom: Term, location: Location) -> str:
    name, _ = indicator(arguments(atom)[0] if indicator(atom) == ("-", 1) else atom)
    if not _is_name(name):
        raise InputError(f"{show(atom)} is not an atom of the asp dialect", location)
    return as_text(atom, location)


def as_text(term: Term, location: Location) -> str:
    return fold(term, lambda leaf: _leaf(leaf, location), lambda name, args: _compound(name, args, location))


def _leaf(term: Term, location: Location) -> str:
    """A constant that clingo could not spell, such as a cell 'New York', is a string."""
    if type(term) is Var:
        return term.name if term.name.lstrip("_")[:1].isupper() else "_"
    if type(term) is int and abs(term) <= MAX_INTEGER:
        return str(term)
    if type(term) is str and _is_name(term):
        return term
    if isinstance(text := term.text if type(term) is String else term, str) and "\0" not in text:
        return f'"{text.translate(_ESCAPES)}"'
    raise InputError(f"clingo has no term {show(term)}: its numbers are integers of 32 bits", location)


def _compound(name: str, args: list[str], location: Location) -> str:
    if name == "-" and len(args) == 1:
        return f"-{args[0]}"
    if name in (",", "+", "-", "*", "..") and len(args) == 2:
        # Prolog nests a tuple to the right, and clingo's is flat.
        last = args[1][1:-1] if name == "," and args[1].startswith("(") else args[1]
        return f"({args[0]}{name} {last})"
    if not _is_name(name):
        raise InputError(f"clingo has no term with the functor {show(name)}", location)
    return f"{name}({','.join(args)})"


def _is_name(text: str) -> bool:
    return text != "not" and _NAME.fullmatch(text) is not None
