"""Long bodies and atoms with many causes, as small tables.

A chain or a tree of gates takes the causes in one order, which may cut across the rest of the network.
A *hub* takes them in any order: it is a cycle of one atom, to whose level each cause is tied on its own.
Its tables are slower, so it is the second choice.
"""

from collections.abc import Iterator, Sequence
from itertools import count, groupby, starmap
from math import prod

from backends.jtree.drafts import Draft, Factor, Row
from backends.jtree.network import ALWAYS, NEVER, Condition
from backends.jtree.states import Kind
from backends.jtree.templates import Closure, Truth
from compile.logic.algebra import LONGEST_CHAIN
from compile.program.ground import NO_HEAD

SMALL_TABLE = 16  # cells
MAX_COVERED = 1 << 10  # cells in which one body holds
CHAIN_LINK = 4
MIN_SPOKES = 8


class Gates:
    def __init__(self, draft: Draft, hubs: bool) -> None:
        self._hubs = hubs
        self._draft = draft
        self._auxiliary = count(-1, -1)  # these heads are no atoms of the program

    def define(self, rows: Sequence[Row]) -> None:
        """Define the heads of any rows, each as a Boolean variable of its own."""
        causes: dict[int, list[Row]] = {}
        for row in rows:
            masks, heads, chance = row = self._shorten(row)
            if len(heads) == 1:
                causes.setdefault(heads[0], []).append(row)
                continue
            outcomes = tuple([head and next(self._auxiliary) for head in heads])
            self._draft.add([Row(masks, outcomes, chance)])
            for head, outcome in zip(heads, outcomes, strict=True):
                if head != NO_HEAD:
                    causes.setdefault(head, []).append(Row(self._holds(outcome), (head,)))
        for head, found in causes.items():
            found.sort(key=_variables)
            if self._draft.observed.get(head) is False:  # then each cause has failed, on its own
                for _, alike in groupby(found, _variables):
                    self._draft.add(list(alike))
            elif self._hubs and len(found) >= MIN_SPOKES:
                self._add_hub(head, found)
            else:
                self._disjoin(found)

    def add_closure(self, row: Row, levels: tuple[int, ...], kind: Kind) -> None:
        """Add a rule on a cycle. The levels are the variables of its head, and of its body's atoms there."""
        masks, sizes = self._shorten(row).masks, self._draft.sizes
        is_mirrored = kind == Kind.SYMMETRIC and len(levels) > 1
        closure = Closure(tuple([sizes[v] for v in masks]), tuple(masks.values()), kind, is_mirrored)
        self._draft.factors.append(Factor((*masks, *levels), closure, [row.chance.rule]))

    def add_truth(self, atom: int, level: int, kind: Kind) -> None:
        """Let rules and questions outside a cycle read one of its atoms."""
        draft = self._draft
        if (observed := draft.observed.get(atom)) is None:
            draft.atoms[atom] = (variable := draft.new_variable(2)), 0b01
            draft.factors.append(Factor((variable, level), Truth((True, False), kind), []))
        else:
            draft.atoms[atom] = ALWAYS if observed else NEVER
            draft.factors.append(Factor((level,), Truth((observed,), kind), []))

    def _shorten(self, row: Row) -> Row:
        """An equivalent row whose body reads few variables."""
        masks, heads, chance = row
        if prod(mask.bit_count() for mask in masks.values()) > MAX_COVERED and len(masks) > 1:
            masks = dict(starmap(self._indicator, masks.items()))
        if self._hubs and len(masks) >= MIN_SPOKES:
            failure, sizes = next(self._auxiliary), self._draft.sizes
            ways = [{variable: mask ^ ((1 << sizes[variable]) - 1)} for variable, mask in masks.items()]
            self._add_hub(failure, [Row(way, (failure,)) for way in ways])
            masks = {variable: mask ^ 0b11 for variable, mask in self._holds(failure).items()}
        while len(masks) > 2 and self._draft.cell_count(masks) > SMALL_TABLE:
            pairs = [dict(items) for items in _in_twos(sorted(masks.items()))]
            joined = pairs if len(pairs) > LONGEST_CHAIN else pairs[:1]
            masks = {v: mask for pair in pairs[len(joined) :] for v, mask in pair.items()}
            for pair in joined:
                masks |= self._gate([Row(pair, heads)]).masks
        return Row(masks, heads, chance)

    def _indicator(self, variable: int, mask: int) -> Condition:
        """The same condition, on a Boolean variable."""
        if self._draft.sizes[variable] == 2:
            return variable, mask
        head = next(self._auxiliary)
        self._draft.add_variable(self._draft.family([Row({variable: mask}, (head,))]))
        return self._draft.atoms.pop(head)

    def _add_hub(self, head: int, rows: list[Row]) -> None:
        self._draft.hubs.append(level := self._draft.new_variable(1))
        for row in rows:
            self.add_closure(row, (level,), Kind.SYMMETRIC)
        self.add_truth(head, level, Kind.SYMMETRIC)

    def _disjoin(self, rows: list[Row]) -> None:
        while len(chunks := list(self._chunks(rows, SMALL_TABLE))) > LONGEST_CHAIN:
            rows = [self._gate(chunk) for chunk in chunks]
        *links, last = self._chunks(rows, CHAIN_LINK) if len(chunks) > 1 else chunks
        carried: list[Row] = []
        for link in links:
            carried = [self._gate(carried + link)]
        self._draft.add(carried + last)

    def _chunks(self, rows: list[Row], limit: int) -> Iterator[list[Row]]:
        """Two rows stay together past the limit, unless their table would have very many cells."""
        chunk, read = list[Row](), set[int]()
        for row in rows:
            wider = read.union(row.masks)
            allowed = limit if len(chunk) > 1 else MAX_COVERED
            if chunk and len(wider) > len(read) and self._draft.cell_count(wider) > allowed:
                yield chunk
                chunk, wider = [], set(row.masks)
            chunk.append(row)
            read = wider
        yield chunk

    def _gate(self, rows: Sequence[Row]) -> Row:
        """A certain row with the same head, whose body holds if any of these rows fires."""
        gate = next(self._auxiliary)
        self._draft.add([Row(masks, (gate,), chance) for masks, _, chance in rows])
        return Row(self._holds(gate), rows[0].heads)

    def _holds(self, head: int) -> dict[int, int]:
        variable, mask = self._draft.atoms.pop(head)
        return {variable: mask} if variable else {}


def _variables(row: Row) -> list[int]:
    return sorted(row.masks)


def _in_twos(items: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    return (items[start : start + 2] for start in range(0, len(items), 2))
