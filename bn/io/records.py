"""Read a CSV file whose cells may be missing or set-valued."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO

from bn.errors import BeliefError, as_belief_error, listing, located
from bn.sets.frame import Variables, declare
from compile.files import FilePath, read_text

MISSING = ("", "?", "NA")
# Taking one of these for a value, or for a gap, would be a guess.
_DOUBTFUL = frozenset({"n/a", "#n/a", "na", "nan", "null", "-", "--", "?", "*", "."})
_DELIMITERS = ",;\t"
_TITLE_LINES = 20  # how many may stand above the header

# The values that a cell allows, or None if it is missing.
Cell = frozenset[str] | None


@dataclass(frozen=True)
class Records:
    """Each variable's values, and its cell in each record."""

    variables: Mapping[str, tuple[str, ...]]
    columns: Mapping[str, Sequence[Cell]]


def read_records(path: FilePath, names: Sequence[str], known: Variables, missing: Collection[str]) -> Records:
    """Read the named columns. A variable that is not `known` takes the values that appear, sorted."""
    header, rows = read_table(path, names, all_needed=True)
    lines = list(rows)
    variables, columns = {}, {}
    for name in names:
        position = header.index(name)
        texts = [row[position] for row in rows.values()]
        cells: dict[str, Cell] = {}
        for line, text in zip(lines, texts, strict=True):
            if text not in cells:
                with located(f"{path}:{line}: column {name}"):
                    cells[text] = _cell(text, name, known.get(name), missing)
        with located(f"{path}: column {name}"):
            variables[name] = tuple(known[name]) if name in known else _values_seen(cells.values())
        columns[name] = [cells[text] for text in texts]
    return Records(variables, columns)


def read_table(
    path: FilePath, names: Sequence[str], all_needed: bool = False
) -> tuple[list[str], dict[int, list[str]]]:
    """The header, which is the first row to hold the most of these names, and each row below, by line."""
    with as_belief_error():
        text = read_text(path, normalise=False)
    delimiter, start, header = _header(text, names, str(path))
    for name in names if all_needed else header:
        if name not in header:
            raise BeliefError(f"{path}:{start}: there is no column {name!r} among ({listing(header)})")
        if header.count(name) > 1:
            raise BeliefError(f"{path}:{start}: two columns are named {name!r}")
    rows = {line: cells for line, cells in _rows(text, delimiter, str(path)) if line > start}
    for line, cells in rows.items():
        if len(cells) != len(header):
            hint = "; write a set of values as a|b" if all_needed else ""
            raise BeliefError(
                f"{path}:{line}: the row has {len(cells)} cells and the header {len(header)}{hint}"
            )
        if cells == header:
            raise BeliefError(f"{path}:{line}: the header is repeated")
    if not rows:
        raise BeliefError(f"{path}: there are no records below the header")
    return header, rows


def _rows(text: str, delimiter: str, source: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise BeliefError(f"{source}:{reader.line_num}: not CSV: {error}") from None


def _header(text: str, names: Sequence[str], source: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the header."""
    head = text.split("\n", _TITLE_LINES + 1)[: _TITLE_LINES + 1]
    candidates = [
        (delimiter, line, [cell.strip() for cell in row])
        for line, words in enumerate(head, start=1)
        for delimiter in _DELIMITERS
        if len(words) < csv.field_size_limit()
        for row in csv.reader([words], delimiter=delimiter, skipinitialspace=True)
    ]
    if not candidates:
        raise BeliefError(f"{source}: there is no header row")
    return max(candidates, key=lambda found: len(set(names) & set(found[2])))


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
