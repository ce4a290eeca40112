"""Read the utilities of some acts from a CSV file, with a row for each state and a column for each act."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from bn.errors import BeliefError, listing, located
from bn.io.records import read_table
from bn.sets.frame import Variables, declare, subframe
from bn.sets.masses import read_number
from compile.files import FilePath


class Utilities(NamedTuple):
    names: tuple[str, ...]  # the variables that they depend on
    acts: Mapping[str, Mapping[tuple[str, ...], Fraction]]


def read_utilities(path: FilePath, variables: Variables) -> Utilities:
    """The columns that are headed by one of these variables give the state, and the others are acts."""
    sheet = read_table(path, list(variables))
    header = sheet.headings
    if repeated := [heading for heading in header if header.count(heading) > 1]:
        raise BeliefError(f"{path}:{sheet.header.line}: two columns are named {repeated[0]!r}")
    names = tuple(heading for heading in header if heading in variables)
    acts: dict[str, dict[tuple[str, ...], Fraction]] = {h: {} for h in header if h not in variables}
    if not names or not acts:
        raise BeliefError(
            f"{path}: the header needs some of the variables ({listing(variables)}), and some acts"
        )
    frame = subframe(declare(variables), names)
    for place, *cells in zip(sheet.locations, *sheet.columns, strict=True):
        row = dict(zip(header, cells, strict=True))
        with located(f"{path}:{place.line}"):
            frame.index(state := tuple(row[name] for name in names))
            for act, utility in acts.items():
                if state in utility:
                    raise BeliefError(f"the state ({', '.join(state)}) has a row already")
                with located(f"column {act}"):
                    utility[state] = read_number(row[act], "a utility")
    return Utilities(names, acts)
