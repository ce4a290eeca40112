"""A source as a sequence of statements, with a refusal for each feature that plp lacks."""

import re
from collections.abc import Iterator
from decimal import Decimal

from compile.errors import InputError
from compile.source import Location, Source
from plp.language.asp.text import STRING, blank, closing, masked

MAX_INTEGER = 2**31 - 1

_COMMENT_OR_STRING = re.compile(rf"%\*|%.*|{STRING}|#(?:script|python)\b")
_NESTING = re.compile(r"%\*|\*%")
_LARGE_INTEGER = r"(?<![\w'])(?:(?<!\d\.)\d{10,}(?!\w|\.\d)|0x[\da-fA-F]+|0o[0-7]+|0b[01]+)"
_FOREIGN = re.compile(rf"[^\t\n\r -~]|\\\+|{_LARGE_INTEGER}|@\s*[a-z_]")
_START = re.compile(r"\S")
_STOP = re.compile(r"(?:[^.\w]++|\d++\.(?=\d)|\w++|\.\.|(?<![\w)\]}\"])\.(?=\d))*+\.")
_OPEN_QUERY = re.compile(r"(?:[^.\n]|\.\.|(?<=[,|])\s)*+")
_OPTIONAL_STOP = re.compile(r"(?:\s*\.)?")
_MODIFIER = re.compile(r"(?:\s*\[[^\]]*\](?!\s*::))?")

_UNSUPPORTED = {
    r"#m(?:in|ax)imi[sz]e\b|:~": "optimisation statements and weak constraints are",
    r"#(?:program\s*\(|learnable\b|positive\b|negative\b)": "PASTA's parameter learning is",
    r"\d*\.\d+\s*(?:::\s*)?:-": "constraints with a probability are",
    r"#program\b(?!\s+base\s*\.)": "program parts other than base are",
    r"(?s:.*?)&\s*(?:weight|query|evidence)\s*\(": "plingo's theory atoms are",
    r"#theory\b|&\s*[a-z]": "theory atoms are",
    r"#edge\b": "#edge is",
    r"#(?:learn|train|test)\b|learnable\s+[\w\[]": "learning in the asp dialect is",
    r"#inference\b(?!\W*exact\b)": "dPASP's approximate inference is",
    r"abducible\s+\w": "PASTA's abduction is",
    r"decision\s+\w": "PASTA's decision theory is",
    r"[^:]*:\s*(?:gaussian|uniform|gamma|exponential)\s*\([\d\s.,-]*\)": "continuous distributions are",
    r"[^:~]*~\s*test\s*\(": "dPASP's data and neural rules are",
}
_ANY_UNSUPPORTED = re.compile("|".join(f"({pattern})" for pattern in _UNSUPPORTED))


def statements(source: Source) -> Iterator[tuple[str, Location]]:
    """Each statement's text, with blanks for its comments, and its place."""
    text = _without_comments(source)
    syntax, end = masked(text), 0
    _require_clingo_tokens(source, syntax)
    while first := _START.search(syntax, end):
        start, end = first.start(), _end(source, syntax, first.start())
        location = Location(source, start, end)
        if match := _ANY_UNSUPPORTED.match(syntax, start, end):
            feature = list(_UNSUPPORTED.values())[(match.lastindex or 1) - 1]
            raise InputError(f"{feature} not supported", location)
        yield text[start:end], location


def _end(source: Source, syntax: str, start: int) -> int:
    if syntax.startswith("#query", start):
        rest = _START.search(syntax, start + len("#query"))
        is_bracketed = rest is not None and rest[0] == "("
        end = closing(syntax, start) if is_bracketed else _after(_OPEN_QUERY, syntax, start)
        if end is None:
            raise InputError("the bracket of this query is never closed", Location(source, start, start))
        return _after(_OPTIONAL_STOP, syntax, end)
    if not (stop := _STOP.match(syntax, start)):
        last = len(syntax.rstrip())
        raise InputError("a full stop is missing here", Location(source, last, last))
    has_modifier = syntax.startswith(("#const", "#external", "#heuristic"), start)
    return _after(_MODIFIER, syntax, stop.end()) if has_modifier else stop.end()


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _without_comments(source: Source) -> str:
    text, parts, done = source.text, [], 0
    while match := _COMMENT_OR_STRING.search(text, done):
        start, end = match.span()
        if match[0].startswith("#"):
            raise InputError("scripts are refused: a program cannot run code", Location(source, start, end))
        end = _end_of_block(source, start) if match[0] == "%*" else end
        parts += [text[done:start], match[0] if match[0].startswith('"') else blank(text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


def _end_of_block(source: Source, start: int) -> int:
    depth = 0
    for match in _NESTING.finditer(source.text, start):
        depth += 1 if match[0] == "%*" else -1
        if depth == 0:
            return match.end()
    raise InputError("this comment is never closed with *%", Location(source, start, start + 2))


def _require_clingo_tokens(source: Source, syntax: str) -> None:
    """clingo would wrap a large integer and drop a call of a script, and cannot quote other characters."""
    if (null := source.text.find("\0")) >= 0:
        raise InputError("a program cannot hold the null character", Location(source, null, null + 1))
    for match in _FOREIGN.finditer(syntax):
        place, token = Location(source, *match.span()), match[0]
        if token == "\\+":
            raise InputError("negation is written 'not' in the asp dialect", place)
        if token.startswith("@"):
            raise InputError("@ calls a script, and scripts are refused", place)
        if not (token.isascii() and token[0].isdigit()):
            raise InputError(f"clingo takes the character {token!r} only inside a string", place)
        if Decimal(token if token.isdigit() else int(token, 0)) > MAX_INTEGER:  # int refuses many digits
            raise InputError(f"clingo's integers end at {MAX_INTEGER:,}, since they have 32 bits", place)
