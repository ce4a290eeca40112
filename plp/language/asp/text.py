"""Taking clingo's text apart, as far as is needed to find what plp adds to it."""

import re
from collections.abc import Iterator

STRING = r'"(?:[^"\\\n]|\\["\\n])*"'  # with just the escapes that clingo has, so both see the same strings
IDENTIFIER = r"_*[a-z][\w']*"
_VARIABLE = re.compile(r"(?<![\w'])_*[A-Z][\w']*")
_ATOM = re.compile(rf"\s*(-?)\s*({IDENTIFIER})\s*(?:\((.*)\))?\s*", re.DOTALL)
_STRING = re.compile(STRING)
_BRACES = re.compile(r"\{[^{}]*\}")


def blank(text: str) -> str:
    """Spaces in place of everything but the line ends, so that what follows keeps its position."""
    return re.sub(r"[^\n]", " ", text)


def masked(text: str) -> str:
    """The text with its strings blank inside, so that a search finds only syntax."""
    return _STRING.sub(lambda match: f'"{blank(match[0][2:])}"', text) if '"' in text else text


def outermost(text: str, pattern: str) -> Iterator[re.Match[str]]:
    """The matches that are outside all strings and brackets."""
    depth = 0
    for match in re.finditer(rf"([(\[{{])|([)\]}}])|{pattern}", masked(text)):
        if match[1] or match[2]:
            depth += 1 if match[1] else -1
        elif depth == 0:
            yield match


def split(text: str, separator: str) -> list[str]:
    """The parts between the outermost matches of a pattern."""
    edges = [0, *(edge for match in outermost(text, separator) for edge in match.span()), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def head_and_body(text: str) -> tuple[str, str]:
    neck = next(outermost(text, "(?<!:):-"), None) if ":-" in text else None
    return (text[: neck.start()], text[neck.end() : -1]) if neck else (text[:-1], "")


def closing(text: str, start: int) -> int | None:
    """The offset after the bracket that closes the one at `start`, in text whose strings are masked."""
    depth = 0
    for match in re.compile(r"[()]").finditer(text, start):
        depth += 1 if match[0] == "(" else -1
        if depth == 0:
            return match.end()
    return None


def signatures(atom: str) -> list[tuple[str, int]]:
    """The name, with any minus sign, and each arity that an atom's pools give it. Nothing for other text."""
    match = _ATOM.fullmatch(text := masked(atom))
    if not match or (match[3] is not None and closing(text, match.start(3) - 1) != match.end(3) + 1):
        return []
    pools = split(match[3] or "", ";")
    return [(match[1] + match[2], len(split(pool, ",")) if pool.strip() else 0) for pool in pools]


def variables(*texts: str) -> list[str]:
    return list(dict.fromkeys(name for text in texts for name in _VARIABLE.findall(masked(text))))


def global_variables(body: str) -> list[str]:
    """The variables of a body that are not local to an aggregate or to a conditional literal."""
    literals = []
    for group in split(_BRACES.sub("{}", masked(body)), ";"):
        before, *conditions = split(group, ":")
        literals += split(before, ",")[: -1 if conditions else None]
    return variables(*literals)


def with_named_variables(text: str, prefix: str) -> str:
    """The text with a variable of its own for each `_`."""
    for number, match in enumerate(reversed(list(re.finditer(r"(?<![\w'])_(?![\w'])", masked(text))))):
        text = f"{text[: match.start()]}{prefix}{number}{text[match.end() :]}"
    return text
