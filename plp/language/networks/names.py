"""Atoms as BIF names, and back. BIF readers take only letters, digits and underscores.

>>> encode("edge(a,1)"), encode("at('New York')")
('edge__a__1', 'Atom_at_28__27_New_20_York_27__29_')
>>> decode("edge__a__1"), decode("Rain")
('edge(a,1)', None)
"""

import re
import sys

ESCAPED = "Atom_"  # no plain atom starts with a capital
KEYWORDS = frozenset(
    ["network", "variable", "probability", "property", "type", "discrete", "default", "table"]
)

_WORD = r"[a-z][A-Za-z0-9]*+(?:_[A-Za-z0-9]++)*"
_ARGUMENT = rf"(?:{_WORD}|0|[1-9][0-9]*+)"
_SIMPLE = re.compile(rf"{_WORD}(?:\({_ARGUMENT}(?:,{_ARGUMENT})*\))?")


def encode(atom: str) -> str:
    """A name for the atom with this text. No two atoms share one."""
    if _SIMPLE.fullmatch(atom) and atom not in KEYWORDS:
        return re.sub("[(,]", "__", atom.removesuffix(")"))
    return ESCAPED + re.sub("[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", atom)


def decode(name: str) -> str | None:
    """The text that `encode` gives this name to, if there is any."""
    if name.startswith(ESCAPED):
        atom = re.sub("_([0-9a-f]{1,6})_", _character, name.removeprefix(ESCAPED))
    else:
        predicate, *arguments = name.split("__")
        atom = f"{predicate}({','.join(arguments)})" if arguments else predicate
    return atom if encode(atom) == name else None


def _character(escape: re.Match[str]) -> str:
    code = int(escape[1], 16)
    return chr(code) if code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else escape[0]
