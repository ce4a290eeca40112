"""Advice for answer-set syntax in a program that is read as ProbLog."""

import re

from compile.errors import InputError
from compile.source import Location

_QUOTED = re.compile(r"""%.*|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
_STOP = re.compile(r"(?<!\.)\.(?=\s|$)")
_FEATURES = {
    r"#(?:count|sum|min|max)\b": "the aggregate {}",
    r"#[a-z]+": "the directive {}",
    r"(?<![\w)\]])\[[^]]*,[^]]*\]\s*::": "a probability interval",
    r"\(.*\|.*\)\s*\[[^]]*\]": "a statistical statement",
    r"\A(?:(?!:-).)*?\{": "a choice rule",
    r"\{": "a cardinality constraint",
    r"(?<![=.])\.\.": "a range",
    r"!=": "the comparison !=",
    r":~": "a weak constraint",
    r"\A(?!.*::)(?:(?!:-)[^(]|\((?:[^()]|\([^()]*\))*\))*?[;|]": "a disjunctive head with no probabilities",
}
LONGEST_CLAUSE = 2_000  # characters that are searched


def with_dialect_advice(error: InputError, clause_start: int) -> InputError:
    """The error of a clause that starts at this offset, reworded if the clause is in clingo's language."""
    if error.location is None:
        return error
    source = error.location.source
    text = source.text[clause_start : clause_start + LONGEST_CLAUSE]
    text = _STOP.split(_QUOTED.sub(lambda match: " " * len(match[0]), text))[0]
    for pattern, feature in _FEATURES.items():
        if match := re.search(pattern, text, re.DOTALL):
            advice = "To read the program as clingo, PASTA and dPASP do, use --dialect asp."
            if pattern.endswith("[;|]"):  # a forgotten probability is as likely
                return InputError(f"{error.message}\nThis is {feature}. {advice}", error.location)
            start = clause_start + (match.end() - 1 if match[0].endswith("{") else match.start())
            place = Location(source, start, clause_start + match.end())
            return InputError(f"{feature.format(match[0])} is answer-set syntax\n{advice}", place)
    return error
