"""Long bodies and atoms with many causes, as small tables.

A chain or a tree of gates takes the causes in one order, which may cut across the rest of the network.
A *hub* takes them in any order: it is a cycle of one atom, to whose level each cause is tied on its own.
Its sums have signs, so it is the second choice.
"""

from collections.abc import Iterator, Sequence
from itertools import count, groupby, starmap
from math import prod

from backends.jtree.cycles import add_cycle
from backends.jtree.network import CERTAIN, Condition, Row, Tables, parents_of
from compile.logic.algebra import LONGEST_CHAIN
from compile.program.ground import NO_HEAD

SMALL_TABLE = 16  # cells
MAX_COVERED = 1 << 10  # cells in which one body holds
CHAIN_LINK = 4
MIN_SPOKES = 8


class Gates:
    def __init__(self, tables: Tables, hubs: bool) -> None:
        self._hubs = hubs
        self._tables = tables
        self._network = tables.network
        self._auxiliary = count(-1, -1)  # these heads are no atoms of the program

    def define(self, rows: Sequence[Row]) -> None:
        """Define the heads of any rows, each as a Boolean variable of its own."""
        causes: dict[int, list[Row]] = {}
        for row in rows:
            masks, heads, distribution = row = self.shorten(row)
            if len(heads) == 1:
                causes.setdefault(heads[0], []).append(row)
                continue
            outcomes = tuple([head and next(self._auxiliary) for head in heads])
            self._add([(masks, outcomes, distribution)])
            for head, outcome in zip(heads, outcomes, strict=True):
                if head != NO_HEAD:
                    causes.setdefault(head, []).append((self._holds(outcome), (head,), CERTAIN))
        for head, found in causes.items():
            found.sort(key=_variables)
            if self._tables.observed.get(head) is False:  # then each cause has failed, on its own
                for _, alike in groupby(found, _variables):
                    self._add(list(alike))
            elif self._hubs and len(found) >= MIN_SPOKES:
                self._add_hub(head, found)
            else:
                self._disjoin(found)

    def shorten(self, row: Row) -> Row:
        """An equivalent row whose body reads few variables."""
        masks, heads, distribution = row
        if prod(mask.bit_count() for mask in masks.values()) > MAX_COVERED and len(masks) > 1:
            masks = dict(starmap(self._indicator, masks.items()))
        if self._hubs and len(masks) >= MIN_SPOKES:
            failure, sizes = next(self._auxiliary), self._network.sizes
            ways = [{variable: mask ^ ((1 << sizes[variable]) - 1)} for variable, mask in masks.items()]
            self._add_hub(failure, [(way, (failure,), CERTAIN) for way in ways])
            masks = {variable: mask ^ 0b11 for variable, mask in self._holds(failure).items()}
        while len(masks) > 2 and self._network.cell_count(masks) > SMALL_TABLE:
            pairs = [dict(items) for items in _in_twos(sorted(masks.items()))]
            joined = pairs if len(pairs) > LONGEST_CHAIN else pairs[:1]
            masks = {v: mask for pair in pairs[len(joined) :] for v, mask in pair.items()}
            for pair in joined:
                masks |= self._gate([(pair, heads, CERTAIN)])[0]
        return masks, heads, distribution

    def _indicator(self, variable: int, mask: int) -> Condition:
        """The same condition, on a Boolean variable."""
        if self._network.sizes[variable] == 2:
            return variable, mask
        head = next(self._auxiliary)
        self._tables.add_variable(self._tables.family([({variable: mask}, (head,), CERTAIN)], (variable,)))
        return self._network.atoms.pop(head)

    def _add_hub(self, head: int, rows: list[Row]) -> None:
        add_cycle(self._tables, [head], [(row, ()) for row in rows], [head], self.shorten)

    def _disjoin(self, rows: list[Row]) -> None:
        while len(chunks := list(self._chunks(rows, SMALL_TABLE))) > LONGEST_CHAIN:
            rows = [self._gate(chunk) for chunk in chunks]
        *links, last = self._chunks(rows, CHAIN_LINK) if len(chunks) > 1 else chunks
        carried: list[Row] = []
        for link in links:
            carried = [self._gate(carried + link)]
        self._add(carried + last)

    def _chunks(self, rows: list[Row], limit: int) -> Iterator[list[Row]]:
        chunk, read = list[Row](), set[int]()
        for row in rows:
            wider = read.union(row[0])
            if len(wider) > len(read) and len(chunk) > 1 and self._network.cell_count(wider) > limit:
                yield chunk
                chunk, wider = [], set(row[0])
            chunk.append(row)
            read = wider
        yield chunk

    def _gate(self, rows: Sequence[Row]) -> Row:
        """A certain row with the same head, whose body holds if any of these rows fires."""
        gate = next(self._auxiliary)
        self._add([(masks, (gate,), distribution) for masks, _, distribution in rows])
        return self._holds(gate), rows[0][1], CERTAIN

    def _add(self, rows: Sequence[Row]) -> None:
        self._tables.add(self._tables.family(rows, parents_of(rows)))

    def _holds(self, head: int) -> dict[int, int]:
        variable, mask = self._network.atoms.pop(head)
        return {variable: mask} if variable else {}


def _variables(row: Row) -> list[int]:
    return sorted(row[0])


def _in_twos(items: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    return (items[start : start + 2] for start in range(0, len(items), 2))
