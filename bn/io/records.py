"""Read a CSV file whose cells may be missing or set-valued."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from bn.errors import BeliefError, located
from bn.sets.frame import Variables, declare
from compile.errors import InputError
from compile.files import FilePath, read_text
from compile.source import Source
from compile.tables import Sheet, read_sheet

MISSING = ("", "?", "NA")
# Taking one of these for a value, or for a gap, would be a guess.
_DOUBTFUL = frozenset({"n/a", "#n/a", "na", "nan", "null", "-", "--", "?", "*", "."})
_DELIMITERS = "\t;,"  # a bar parts the members of a set

# The values that a cell allows, or None if it is missing.
Cell = frozenset[str] | None


@dataclass(frozen=True)
class Records:
    """Each variable's values, and its cell in each record."""

    variables: Mapping[str, tuple[str, ...]]
    columns: Mapping[str, Sequence[Cell]]


def read_records(path: FilePath, names: Sequence[str], known: Variables, missing: Collection[str]) -> Records:
    """Read the named columns. A variable that is not `known` takes the values that appear, sorted."""
    sheet = read_table(path, names)
    with _as_belief_error():
        positions = list(map(sheet.position, names))
    if len(set(positions)) < len(names):
        twins = [name for name, at in zip(names, positions, strict=True) if positions.count(at) > 1]
        raise BeliefError(f"{path}:{sheet.header.line}: {twins[0]!r} and {twins[1]!r} need a column each")
    variables, columns = {}, {}
    for name, position in zip(names, positions, strict=True):
        texts = sheet.columns[position]
        cells: dict[str, Cell] = {}
        for row, text in enumerate(texts):
            if text not in cells:
                with located(f"{path}:{sheet.locations[row].line}: column {name}"):
                    cells[text] = _cell(text, name, known.get(name), missing)
        with located(f"{path}: column {name}"):
            variables[name] = tuple(known[name]) if name in known else _values_seen(cells.values())
        columns[name] = [cells[text] for text in texts]
    return Records(variables, columns)


def read_table(path: FilePath, names: Sequence[str]) -> Sheet:
    """The table whose header is the first row to hold the most of these names. It has a row, at least."""
    with _as_belief_error():
        source = Source(str(path), read_text(path, normalise=False))
        sheet = read_sheet(source, names, delimiters=_DELIMITERS, short_rows=False)
    if not sheet.locations:
        raise BeliefError(f"{path}: there are no records below the header")
    return sheet


@contextmanager
def _as_belief_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        place = f"{error.location.source.name}:{error.location.line}: " if error.location else ""
        raise BeliefError(place + error.message) from None


def _cell(text: str, name: str, known: Sequence[str] | None, missing: Collection[str]) -> Cell:
    if known and text in known:
        return frozenset([text])
    if not text or text in missing:
        return None
    braced = text.startswith("{") and text.endswith("}")
    values = [value.strip() for value in (re.split("[|,;]", text[1:-1]) if braced else text.split("|"))]
    if "" in values:
        raise BeliefError(f"the set {text!r} is empty or has an empty member")
    variable = declare({name: known or sorted(set(values))})[name]
    for value in values:
        variable.position(value)
        if not known and value.lower() in _DOUBTFUL:
            raise BeliefError(f"is {value!r} a value or a gap? List it in --values or in --missing")
    return frozenset(values)


def _values_seen(cells: Collection[Cell]) -> tuple[str, ...]:
    seen = {value for cell in cells for value in cell or ()}
    values = sorted(seen)
    if not values:
        raise BeliefError("every cell is missing; list its values with --values")
    spellings: dict[object, str] = {}
    for value in values:
        parts = {part.strip() for part in re.split("[,;]", value)}
        if len(parts) > 1 and parts <= seen:
            raise BeliefError(f"is {value!r} a value or a set? List it in --values, or write the set as a|b")
        if (other := spellings.setdefault(_meaning(value), value)) != value:
            raise BeliefError(
                f"are {other!r} and {value!r} one value? Spell them alike, or list both in --values"
            )
    return tuple(values)


def _meaning(value: str) -> object:
    """What two spellings of one value have in common: 1 and 1.0, Yes and yes."""
    plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
    return float(plain) if re.fullmatch(r"[-+]?\d{1,15}(\.\d+)?", plain) else plain
