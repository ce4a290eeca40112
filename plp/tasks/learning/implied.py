"""Observations that the examples imply. They change no likelihood, and let the program be cut further.

Data about a variable with several values names the one that holds, as in `sky(rain)`. That the others are
false follows if, in each example, only one of the disjunctions that define them can apply.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from compile.graphs.components import reachable
from compile.program.ground import GroundProgram, Rule
from compile.program.ragged import Ints, Mask, Ragged
from compile.program.structure import components


def with_implied(by_atom: Ragged, count: int, program: GroundProgram) -> Ragged:
    """Row `a` of `by_atom` has, in order, twice each example that observes atom `a`, plus 1 for true."""
    if program.table.heads.lengths.max(initial=0) < 2:
        return by_atom
    lengths = by_atom.lengths.tolist()
    known = {atom: by_atom[atom] & 1 == 1 for atom, length in enumerate(lengths) if length == count}
    added: dict[int, Ints] = {}
    for values, rules in _variables(program):
        if sum(lengths[atom] for atom in values) < count:
            continue
        true = {atom: _true(by_atom[atom], count) for atom in values}
        if np.any(list(true.values()), axis=0).all() and _exclude_each_other(rules, known, count):
            known |= true
            added |= {atom: 2 * np.arange(count) + true[atom] for atom in values}
    if not added:
        return by_atom
    rows = np.arange(len(by_atom))
    rows[list(added)] = len(by_atom) + np.arange(len(added))
    return Ragged.concatenate([by_atom, Ragged.from_matrix(np.array(list(added.values())))]).take(rows)


def _variables(program: GroundProgram) -> Iterator[tuple[list[int], list[Rule]]]:
    """The sets of atoms that disjunctions join, each with its rules, from the bottom up."""
    definitions, seen = program.definitions, set[int]()

    def siblings(atom: int) -> list[int]:
        return [head for rule in definitions.get(atom, ()) for head in rule.heads if head]

    for atom in (atom for component in components(program) for atom in component):
        if atom not in seen and len(values := reachable([atom], siblings)) > 1:
            seen.update(values)
            yield values, list({id(rule): rule for value in values for rule in definitions[value]}.values())


def _true(cells: Ints, count: int) -> Mask:
    true = np.zeros(count, bool)
    true[cells >> 1] = cells & 1
    return true


def _exclude_each_other(rules: Sequence[Rule], known: dict[int, Mask], count: int) -> bool:
    """Whether in every example the `known` atoms make the body of all but one of the rules false."""
    taken = np.zeros(count, bool)
    for rule in rules:
        possible = np.ones(count, bool)
        for literal in rule.body:
            if abs(literal) in known:
                possible &= known[abs(literal)] == (literal > 0)
        if (taken & possible).any():
            return False
        taken |= possible
    return True
