"""From a ground program to a network, from the bottom up. Mutually exclusive atoms become one variable.

A *piece* is the rules for an atom, or for atoms that share an annotated disjunction. Pieces that read the
same variables, and never apply together, are rows of one conditional probability table.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from backends.jtree.cycles import Step, add_cycle
from backends.jtree.gates import SMALL_TABLE, Gates
from backends.jtree.network import ALWAYS, CERTAIN, Family, Network, Row, Tables, parents_of
from compile.errors import ImpossibleEvidence
from compile.graphs.components import Partition, strong_components
from compile.passes.folding import detach_choices, fold_private_facts, shared_choices
from compile.program.ground import NO_HEAD, GroundProgram, Rule

CELLS_FOR_A_ROW = 8  # a sparser table is split into gates
CELLS_FOR_A_DISJUNCTION = 512  # gates serve these badly
MAX_CELLS = 1 << 20


class Strata(NamedTuple):
    pieces: dict[int, list[Rule]]  # by one of their atoms
    layers: list[list[int]]  # the pieces that are on no cycle, by their depth
    cycles: dict[int, list[list[int]]]  # the others


def translate(program: GroundProgram, hubs: bool) -> Network | None:
    """None if the program is not stratified. `gates.py` says what hubs are."""
    program = fold_private_facts(detach_choices(program, shared_choices(program)))
    strata = _stratify(program)
    on_cycles = (r for found in strata.cycles.values() for c in found for p in c for r in strata.pieces[p])
    if disjunctions := {r.choice for r in on_cycles if r.choice is not None and len(r.heads) > 1}:
        program = detach_choices(program, disjunctions)
        strata = _stratify(program)
    for cycle in (set(cycle) for found in strata.cycles.values() for cycle in found):
        if any(-literal in cycle for atom in cycle for rule in strata.pieces[atom] for literal in rule.body):
            return None
    return _Translator(program, strata, hubs).run()


def _stratify(program: GroundProgram) -> Strata:
    partition = Partition()
    for heads in (disjunctions := {rule.heads for rule in program.rules if len(rule.heads) > 1}):
        partition.join(filter(None, heads))
    leader = {head: partition.find(head) for heads in disjunctions for head in heads}
    pieces: dict[int, list[Rule]] = {}
    for rule in program.rules:
        if (head := max(rule.heads)) != NO_HEAD:
            pieces.setdefault(leader.get(head, head), []).append(rule)
    reads = {
        piece: [leader.get(abs(b), abs(b)) for rule in rules for b in rule.body]
        for piece, rules in pieces.items()
    }
    depth: dict[int, int] = {}
    cycles: dict[int, list[list[int]]] = {}
    for component in strong_components(pieces, lambda piece: reads.get(piece, ())):
        read = [other for piece in component for other in reads.get(piece, ())]
        own = 1 + max([depth.get(other, -1) for other in read], default=-1)
        if len(component) > 1 or component[0] in read:
            cycles.setdefault(own, []).append(component)
        for piece in component:
            depth[piece] = own
    layers: list[list[int]] = [[] for _ in range(1 + max(depth.values(), default=0))]
    cyclic = {piece for found in cycles.values() for component in found for piece in component}
    for piece in pieces:
        if piece not in cyclic:
            layers[depth[piece]].append(piece)
    return Strata(pieces, layers, cycles)


class _Translator:
    def __init__(self, program: GroundProgram, strata: Strata, hubs: bool) -> None:
        self._program = program
        self._strata = strata
        self._network = Network()
        self._tables = Tables(self._network, {e.atom: e.value for e in program.evidence})
        self._gates = Gates(self._tables, hubs)

    def run(self) -> Network:
        pieces, layers, cycles = self._strata
        wanted = self._read_from_outside() if cycles else set()
        for depth, layer in enumerate(layers):
            siblings: dict[tuple[int, ...], list[list[Row]]] = {}
            for piece in layer:
                if rows := self._rows(pieces[piece]):
                    siblings.setdefault(parents_of(rows), []).append(rows)
            for parents, group in siblings.items():
                if self._tables.are_views(chain.from_iterable(group), parents):
                    self._tables.add_views(chain.from_iterable(group), *parents)
                else:
                    self._add_siblings(parents, group)
            for cycle in cycles.get(depth, ()):
                add_cycle(self._tables, cycle, list(self._steps(cycle)), wanted, self._gates.shorten)
        if any((self._network.atoms.get(e.atom) == ALWAYS) != e.value for e in self._program.evidence):
            raise ImpossibleEvidence
        return self._network

    def _rows(self, rules: Iterable[Rule]) -> list[Row]:
        conditions, choices = self._network.conditions, self._program.choices
        return [
            (masks, heads, CERTAIN if choice is None else choices[choice])
            for heads, body, choice, _ in rules
            if (masks := conditions(body)) is not None
        ]

    def _add_siblings(self, parents: tuple[int, ...], group: Sequence[list[Row]]) -> None:
        """Join pieces in the program's order while they stay exclusive: a table's rows stand together."""
        cells = self._network.cell_count(parents)
        fits = cells <= SMALL_TABLE or cells <= min(MAX_CELLS, _worth(group))
        run: list[Family] = []
        covered: set[int] = set()
        for rows in group:
            family = (
                self._tables.family(rows, parents) if fits and not self._falls_apart(rows, parents) else None
            )
            if family is None or not family.layout.is_exclusive:
                self._gates.define(rows)
                continue
            if not covered.isdisjoint(family.layout.rules):
                self._add_run(run)
                run, covered = [], set()
            run.append(family)
            covered.update(family.layout.rules)
        self._add_run(run)

    def _falls_apart(self, rows: Sequence[Row], parents: tuple[int, ...]) -> bool:
        """Whether the rows are for an atom that is seen to be false, and so tie few parents together."""
        return self._tables.observed.get(rows[0][1][0]) is False and all(
            len(heads) == 1 and len(masks) < len(parents) for masks, heads, _ in rows
        )

    def _add_run(self, run: Sequence[Family]) -> None:
        if len(run) == 1:
            self._tables.add(run[0])
        elif run:
            self._tables.add(
                self._tables.family([row for family in run for row in family.rows], run[0].parents)
            )

    def _steps(self, cycle: Sequence[int]) -> Iterator[Step]:
        members = set(cycle)
        for rule in (rule for atom in cycle for rule in self._strata.pieces[atom]):
            inside = tuple(dict.fromkeys(literal for literal in rule.body if abs(literal) in members))
            outside = tuple([literal for literal in rule.body if abs(literal) not in members])
            yield from ((row, inside) for row in self._rows([rule._replace(body=outside)]))

    def _read_from_outside(self) -> set[int]:
        pieces, _, cycles = self._strata
        home = {atom: cycle[0] for found in cycles.values() for cycle in found for atom in cycle}
        read = ((piece, abs(b)) for piece, rules in pieces.items() for rule in rules for b in rule.body)
        return {*self._program.targets, *(atom for piece, atom in read if home.get(piece) != home.get(atom))}


def _worth(group: Sequence[list[Row]]) -> int:
    """How large a table these rows justify."""
    return sum(CELLS_FOR_A_ROW if len(r[1]) == 1 else CELLS_FOR_A_DISJUNCTION for rows in group for r in rows)
