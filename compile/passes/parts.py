"""Smaller programs that answer a program's questions between them. Each numbers its atoms afresh."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Ragged
from compile.program.searches import reachable, weak_labels, with_edges


class Part(NamedTuple):
    """The three arrays say which of the whole's items the part's own stand for."""

    program: GroundProgram
    observable: list[int]
    queries: Ints
    observed: Ints
    choices: Ints


class Splitter:
    """Cuts parts out of a program. `observable` atoms count as evidence whose value is not yet known."""

    def __init__(self, program: GroundProgram, observable: Sequence[int] = ()) -> None:
        self._program, self._graph = program, dependencies(program)
        self._asked = np.array([query.atom for query in program.queries], np.int64)
        # The evidence, the observables and the constraints, in turn.
        self._seen = np.array(
            [*(e.atom for e in program.evidence), *observable, *program.constraints], np.int64
        )
        self._kinds = np.cumsum([len(program.evidence), len(observable)])
        self._size = len(self._graph.edges)

    def independent(self, bundles: int) -> list[Part]:
        """Parts that share no atom and no choice. Small ones are bundled, into about so many."""
        labels = weak_labels(self._sharing)
        sizes = np.bincount(labels[self._graph.first_rule :], minlength=labels.max() + 1)
        order, share = np.argsort(sizes, kind="stable"), max(sizes.sum() // bundles, 1)
        homes = np.empty_like(order)
        homes[order] = np.maximum(np.cumsum(sizes[order]), sizes[sizes > 0].min(initial=sizes.max())) // share
        homes = np.unique(homes, return_inverse=True)[1][labels]
        if not (count := homes.max()):
            return []
        vertices, queries = (
            Ragged.grouped(k, np.arange(len(k)), count + 1) for k in (homes, homes[self._asked])
        )
        return [self._part(vertices[n], queries[n], self._asked[queries[n]]) for n in range(count + 1)]

    def needed_by(self, queries: Ints) -> Part:
        """What these queries, and all the evidence, depend on."""
        vertices = reachable(self._graph.edges, np.append(self._asked[queries], self._seen))
        return self._part(np.flatnonzero(vertices), queries, self._asked[queries])

    def apart(self, queries: Ints) -> Part:
        """Each query with its own copy of all that it depends on, and of the evidence that bears on that."""
        edges = self._with_evidence
        roots = frontier = np.arange(len(queries)) * len(edges) + self._asked[queries]
        found = set(roots.tolist())
        while len(frontier):
            onward = edges.take(frontier % len(edges))
            fresh = set((onward.values + (frontier - frontier % len(edges))[onward.owners]).tolist()) - found
            found |= fresh
            frontier = np.fromiter(fresh, np.int64, len(fresh))
        copies, vertices = np.divmod(np.sort(np.fromiter(found, np.int64, len(found))), len(edges))
        keys = (copies * self._size + vertices)[vertices < self._size]
        return self._part(keys, queries, np.arange(len(queries)) * self._size + self._asked[queries])

    @cached_property
    def _sharing(self) -> Ragged:
        """The graph, and an edge from each rule to the first that makes the same choice."""
        choices = self._program.table.choices
        rules = np.flatnonzero(choices != NO_CHOICE)
        return with_edges(self._graph.edges, *self._to_first(rules, rules), self._size)

    @cached_property
    def _with_evidence(self) -> Ragged:
        """The graph, in which whatever shares an atom or a choice with some evidence leads to all of it."""
        edges, first_rule = self._graph.edges, self._graph.first_rule
        below = reachable(edges, self._seen)
        choosing = np.flatnonzero(self._program.table.choices != NO_CHOICE)
        sharers, firsts = self._to_first(choosing, choosing[below[first_rule + choosing]])
        inner = below[sharers]
        labels = weak_labels(
            with_edges(edges.keep(below[edges.owners]), sharers[inner], firsts[inner], self._size)
        )
        hubs, members = self._size + labels, np.flatnonzero(below)
        sources = np.concatenate([members, sharers, hubs[self._seen]])
        targets = np.concatenate([hubs[members], hubs[firsts], self._seen])
        return with_edges(edges, sources, targets, 2 * self._size)

    def _to_first(self, rules: Ints, among: Ints) -> tuple[Ints, Ints]:
        """Edges from the rules to the first of those `among` that makes the same choice, if there is one."""
        choices, first = self._program.table.choices, np.full(len(self._program.choices), -1)
        first[choices[among[::-1]]] = among[::-1]
        rules = rules[first[choices[rules]] >= 0]
        return rules + self._graph.first_rule, first[choices[rules]] + self._graph.first_rule

    def _part(self, keys: Ints, queries: Ints, asked: Ints) -> Part:
        """A key is a vertex, plus the graph's size times the number of its copy. The keys are sorted."""
        whole, vertices = self._program, keys % self._size
        is_rule = vertices >= self._graph.first_rule
        atoms = keys[~is_rule & (vertices > 0)]
        table, bases = (
            whole.table.take(vertices[is_rule] - self._graph.first_rule),
            (keys - vertices)[is_rule],
        )
        heads = _numbers(atoms, table.heads.values + bases[table.heads.owners])
        bodies = _numbers(atoms, np.abs(table.bodies.values) + bases[table.bodies.owners])
        choosing, choices, span = table.choices != NO_CHOICE, table.choices.copy(), len(whole.choices) + 1
        made, choices[choosing] = np.unique(
            (bases // self._size * span + choices)[choosing], return_inverse=True
        )
        rules = RuleTable(
            table.heads.with_values(heads),
            table.bodies.with_values(np.where(table.bodies.values < 0, -bodies, bodies)),
            choices,
            table.places,
            table.locations,
        )
        evidence, observed, constraints = self._questions_on(atoms % self._size)
        program = GroundProgram(
            len(atoms),
            _Renumbered(whole.names, atoms % self._size),
            rules,
            whole.choice_table.take(made % span),
            [whole.queries[i]._replace(atom=a) for i, a in _pairs(queries, _numbers(atoms, asked))],
            [whole.evidence[i]._replace(atom=a) for i, a in _pairs(*evidence)],
            constraints[1].tolist(),
        )
        return Part(program, observed[1].tolist(), queries, observed[0], made % span)

    def _questions_on(self, originals: Ints) -> Iterator[tuple[Ints, Ints]]:
        """The indices and the new atoms of the evidence, the observables and the constraints, in turn."""
        found = self._seen_by_atom.take(originals)
        order = np.argsort(found.values, kind="stable")
        indices, atoms = found.values[order], found.owners[order] + 1
        cuts = np.searchsorted(indices, self._kinds)
        for start, some, theirs in zip(
            [0, *self._kinds], np.split(indices, cuts), np.split(atoms, cuts), strict=True
        ):
            yield some - start, theirs

    @cached_property
    def _seen_by_atom(self) -> Ragged:
        return Ragged.grouped(self._seen, np.arange(len(self._seen)), self._graph.first_rule)


class _Renumbered(Mapping[int, str]):
    def __init__(self, names: Mapping[int, str], originals: Ints) -> None:
        self._names, self._originals = names, originals

    def __getitem__(self, atom: int) -> str:
        if not 0 < atom <= len(self._originals):
            raise KeyError(atom)
        return self._names[int(self._originals[atom - 1])]

    def __iter__(self) -> Iterator[int]:
        return (atom for atom, old in enumerate(self._originals.tolist(), 1) if old in self._names)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _numbers(atoms: Ints, keys: Ints) -> Ints:
    """The place, from 1, of each key among the sorted atoms, or 0 if it is not one of them."""
    places = np.searchsorted(atoms, keys)
    return np.where(np.append(atoms, -1)[places] == keys, places + 1, 0).astype(np.int32)


def _pairs(left: Ints, right: Ints) -> Iterator[tuple[int, int]]:
    return zip(left.tolist(), right.tolist(), strict=True)
