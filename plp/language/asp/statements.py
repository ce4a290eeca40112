"""The statements that plp adds to clingo's language.

Each reader also gives its statement as clingo could parse it, with everything in its own place, so that
a syntax error anywhere inside points at the right column.
"""

import re

from compile.errors import InputError
from compile.source import Location
from plp.language.asking import noisy_observation
from plp.language.asp.forms import Declaration, Literal, Probabilistic, Question, Statement, Statistical
from plp.language.asp.labels import chances, is_learned, names_in, number
from plp.language.asp.text import blank, closing, head_and_body, masked, signatures, split

MAX_DENOMINATOR = 10**6  # of a statistical bound, so that the sums stay within clingo's integers

Reading = tuple[Statement, str]

_MARK = re.compile(r"(?:map|optimizable)\s+(?=[\d\[])")  # for PASTA's other tasks; a query ignores them
_STATISTICAL = re.compile(r"\((.*)\)\s*\[(.*)\]\s*\.", re.DOTALL)
_QUESTION = re.compile(r"#query|(?:query|evidence)\s*(?=\()")
_NOT = re.compile(r"\s*(not|undef)\s")
_WEIGHT = re.compile(r"-?\d{1,9}(?:\.\d{1,9})?")
_SOFT_EVIDENCE = re.compile(r"evidence\((.*),\s*([\d.]+)\s*\)\s*\.")
_DECIMAL = re.compile(r"\d+\.\d")


def read_statement(text: str, location: Location) -> Reading | None:
    """None for a statement in clingo's own language."""
    syntax = masked(text)
    if "::" in syntax:
        return _probabilistic(text, location)
    if match := _STATISTICAL.fullmatch(syntax):
        return _statistical(text, match, location)
    if (match := _SOFT_EVIDENCE.fullmatch(text)) and (advice := noisy_observation(match[1], match[2])):
        raise InputError(f"evidence is true or false, not {match[2]}{advice}", location)
    _refuse_decimals(text, location)
    if match := _QUESTION.match(syntax):
        return _question(text, match.end(), location)
    return (_declaration(text, location), "") if syntax.startswith("#semantics") else None


def _refuse_decimals(aligned: str, location: Location) -> None:
    if match := _DECIMAL.search(masked(aligned)):
        raise InputError(
            "clingo has no decimal numbers\nA probability goes before a head, with two colons: 0.3::rain.",
            location._replace(start=location.start + match.start()),
        )


def _probabilistic(text: str, location: Location) -> Reading:
    mark = _MARK.match(text)
    text = blank(mark[0]) + text[mark.end() :] if mark else text
    head, body = head_and_body(text)
    parts = [split(part, "::") for part in split(head, ";")]
    if any(len(part) != 2 for part in parts):
        raise InputError("either every head has one probability, as in 0.4::a; 0.6::b, or none has", location)
    labels, heads = tuple(_label(label, location) for label, _ in parts), tuple(head for _, head in parts)
    aligned = ";".join(f"{blank(label)}  {head}" for label, head in parts) + text[len(head) :]
    _refuse_decimals(aligned, location)
    if not all(map(signatures, heads)):
        raise InputError("a probability goes on a single atom", location)
    if len(heads) > 1 and any(len(label) > 1 for label in labels):
        raise InputError("a head of a disjunction cannot have an interval", location)
    if len(heads) > 1 and any(re.search(r"\.\.|;", masked(head)) for head in heads):
        advice = "For one disjunction for each value, use a variable, as in :- X = 1..3."
        raise InputError(
            f"a head of an annotated disjunction cannot be a range or a pool\n{advice}", location
        )
    if not names_in(labels) and not is_learned(labels):
        chances(labels, {}, location)
    return Probabilistic(labels, heads, body, location), aligned


def _label(text: str, location: Location) -> tuple[str, ...]:
    text = text.strip()
    if re.search(r"[?!]", text):
        raise InputError(
            "dPASP's learnable and neural facts, and decisions, are not supported in the asp dialect\n"
            "To learn a probability, write t(_) in its place.",
            location,
        )
    if _WEIGHT.fullmatch(text) and not 0 <= float(text) <= 1:
        message = f"the probability {text} is outside [0, 1]\nThe weights of LPMLN are not supported."
        raise InputError(message, location)
    if not (text.startswith("[") and text.endswith("]")):
        return (text,)
    if len(ends := split(text[1:-1], ",")) != 2:
        raise InputError("an interval has two ends, as in [0.2, 0.7]::a", location)
    return tuple(ends)


def _statistical(text: str, match: re.Match[str], location: Location) -> Reading:
    parts, ends = split(text[slice(*match.span(1))], r"\|"), split(match[2], ",")
    if len(parts) != 2 or len(ends) != 2 or not signatures(parts[0]):
        raise InputError("write a statistical statement as in (fly(X) | bird(X))[0.6, 1].", location)
    try:
        lower, upper = map(number, ends)
    except InputError as error:
        raise InputError(error.message, location) from None
    if not 0 <= lower <= upper <= 1:
        raise InputError("the bounds of a statistical statement need 0 <= lower <= upper <= 1", location)
    if max(lower.denominator, upper.denominator) > MAX_DENOMINATOR:
        raise InputError("a bound may have six decimals at most: write a ratio, such as 1/3", location)
    if re.search(r"\.\.|;|[:{]", masked(match[1])):
        raise InputError("a statistical statement takes only literals, with no range or pool", location)
    return Statistical(parts[0], parts[1], lower, upper, location), f" {parts[0]}:{parts[1]}."


def _question(text: str, start: int, location: Location) -> Reading:
    """`start` is where the keyword ends."""
    head, body = head_and_body(text if text.endswith(".") else f"{text}.")
    inner = _unbracketed(head[start:])
    if head[start:].lstrip().startswith("(") and inner == head[start:]:
        raise InputError(f"{text[:start].strip()} must be the only head of its rule", location)
    sides = split(inner, r"\|")
    if len(sides) > (1 if text.startswith("evidence") else 2):
        raise InputError("a query has one bar at most, and evidence has none", location)
    goal, given = [*(_literals(side, location) for side in sides), ()][:2]
    if text.startswith("evidence"):
        goal, given = (), _observed(goal)
    terms = re.sub(r"\bnot\b", "   ", ",".join(sides)).removesuffix(" ")
    aligned = f"{'q(':>{start}}{terms})" + (f":-{body}." if body else ".")
    return Question(goal, given, body, location), aligned


def _unbracketed(text: str) -> str:
    """The text with blanks for the brackets that are around all of it."""
    while (start := len(text) - len(text.lstrip())) < len(text) and text[start] == "(":
        if (end := closing(masked(text), start)) != len(text.rstrip()):
            break
        text = f"{text[:start]} {text[start + 1 : end - 1]} {text[end:]}"
    return text


def _literals(text: str, location: Location) -> tuple[Literal, ...]:
    literals: list[Literal] = []
    for atom in split(text, ","):
        if (inner := _unbracketed(atom)) != atom:
            literals += _literals(inner, location)
            continue
        value = True
        while match := _NOT.match(atom):
            if match[1] == "undef":
                raise InputError("undef is not supported: no atom is undefined in a stable model", location)
            atom, value = atom[match.end() :], not value
        literals.append(Literal(atom.strip(), value))
    return tuple(literals)


def _observed(literals: tuple[Literal, ...]) -> tuple[Literal, ...]:
    match literals:
        case (Literal(atom, value), Literal("true" | "false" as stated, True)):
            return (Literal(atom, value == (stated == "true")),)
    return literals


def _declaration(text: str, location: Location) -> Declaration:
    words = re.findall(r"\w+", text)[1:]
    for word in words:
        if word not in ("stable", "credal", "maxent"):
            raise InputError(
                f"the {word} semantics is not supported: plp has credal and maxent, over stable models\n"
                "For total choices with no stable model, see --inconsistent.",
                location.at(word),
            )
    return Declaration("maxent" if "maxent" in words else "credal", location)
