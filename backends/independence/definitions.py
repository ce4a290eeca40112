"""A ground program as one formula for each atom, over other atoms and the outcomes of choices.

After the constant, the nodes are the outcome columns, then the atoms, then the terms of their formulas.
An atom that equals one literal, as a probabilistic fact equals its outcome, has no node of its own.
Short positive cycles are unrolled.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backends.independence.arrays import flagged, renumbering, side_by_side, stable_order
from backends.independence.formulas import COMPOUND, FALSE, Formulas, followed, substituted
from compile.program import searches
from compile.program.columns import NO_CHOICE
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, ranges
from compile.program.searches import strong_labels

FIRST_OUTCOME = 1
SHORT_TERM = 8


@dataclass(frozen=True, eq=False)
class Definitions:
    columns: Ints  # where the outcome columns of each choice start, and where the last ones end
    starts: Ints  # where the terms of each node start, up to the last atom. An outcome has none.
    terms: Ragged

    @classmethod
    def of(cls, columns: Ints, formulas: Formulas) -> Definitions:
        bare = np.zeros(FIRST_OUTCOME + columns[-1] + 1, np.int64)
        return cls(columns, bare, Ragged.of([])).extended(formulas)

    def extended(self, formulas: Formulas) -> Definitions:
        """With a further atom for each of these formulas."""
        starts = np.append(self.starts[:-1], self.starts[-1] + offsets_of(formulas.term_counts))
        terms = formulas.terms.take(stable_order(formulas.owners))
        return Definitions(self.columns, starts, Ragged.concatenate([self.terms, terms]))

    @property
    def first_atom(self) -> int:
        return FIRST_OUTCOME + int(self.columns[-1])

    @property
    def first_term(self) -> int:
        return len(self.starts) - 1

    @property
    def node_count(self) -> int:
        return self.first_term + len(self.terms)

    def is_outcome(self, nodes: Ints) -> Mask:
        return (nodes >= FIRST_OUTCOME) & (nodes < self.first_atom)

    @cached_property
    def units(self) -> Ints:
        """Each node itself, except that the first outcome of a choice stands for them all."""
        units = np.arange(self.node_count, dtype=np.int32)
        units[FIRST_OUTCOME : self.first_atom] = FIRST_OUTCOME + self.columns[:-1].repeat(
            np.diff(self.columns)
        )
        return units

    @cached_property
    def goals(self) -> Ragged:
        """The units that each atom reads, as often as it does."""
        return Ragged(self.terms.offsets[self.starts], self.units[self.terms.values >> 1])

    @cached_property
    def readers(self) -> Ragged:
        return searches.reverse(self.goals)

    @cached_property
    def levels(self) -> Ints:
        """Each atom is above all that it reads, or else `UNREACHED`: then it depends on a cycle."""
        return searches.levels(self.readers, self.goals.lengths)

    def formulas(self, atoms: Ints) -> Formulas:
        counts = self.starts[atoms + 1] - self.starts[atoms]
        rows = ranges(self.starts[atoms], counts)
        return Formulas(len(atoms), np.arange(len(atoms)).repeat(counts), self.terms.take(rows))

    def expansions(self, literals: Ints) -> Formulas:
        """What each literal means, one step down. It is of an atom, or else the negation of a term.

        The negation of an atom is that of all its terms, since to multiply those out could take forever.
        """
        nodes, negated = literals >> 1, (literals & 1) == 1
        is_term = nodes >= self.first_term
        atoms = np.where(is_term, 0, nodes)
        first = np.where(is_term, nodes - self.first_term, self.starts[atoms])
        counts = np.where(is_term, 1, self.starts[atoms + 1] - self.starts[atoms])
        plain, single, several = map(
            np.flatnonzero, (~negated, negated & (counts == 1), negated & (counts != 1))
        )
        positive, denials = self.formulas(nodes[plain]), _denials(self.terms.take(first[single]))
        each_term = self._term_literals(ranges(first[several], counts[several])) ^ 1
        owners = np.concatenate([plain[positive.owners], single[denials.owners], several])
        terms = [positive.terms, denials.terms, Ragged(offsets_of(counts[several]), each_term)]
        return Formulas(len(literals), owners, Ragged.concatenate(terms))

    def consistent(self, formulas: Formulas) -> Formulas:
        """Normal formulas without the terms that have a literal and its negation, or two rival outcomes."""
        terms = formulas.terms
        before, after = terms.values[:-1], terms.values[1:]
        are_rivals = (self.units[before >> 1] == self.units[after >> 1]) & ((before | after) & 1 == 0)
        clashes = (are_rivals | (before ^ 1 == after)) & (terms.owners[:-1] == terms.owners[1:])
        rows = np.flatnonzero(~flagged(terms.owners[1:][clashes], len(terms)))
        return Formulas(formulas.count, formulas.owners[rows], terms.take(rows))

    def _term_literals(self, rows: Ints) -> Ints:
        literals, alone = 2 * (self.first_term + rows), self.terms.lengths[rows] == 1
        literals[alone] = self.terms.values[self.terms.offsets[rows[alone]]]
        return literals


def _denials(terms: Ragged) -> Formulas:
    """The negation of each term: one of its literals fails, and, if the term is short, none before it does.

    The cases then exclude each other, so most of the terms of a product of such formulas are inconsistent.
    """
    counts = np.where(terms.lengths[terms.owners] <= SHORT_TERM, terms.positions, 0)
    before = Ragged(offsets_of(counts), terms.values[ranges(terms.offsets[terms.owners], counts)])
    return Formulas(
        len(terms), terms.owners, side_by_side(before, Ragged.from_matrix(terms.values[:, None] ^ 1))
    )


LONGEST_CYCLE = 4  # atoms in a strong component; a symmetric relation makes components of two
NO_CYCLE = -1


def define(program: GroundProgram, columns: Ints) -> tuple[Definitions, Ints]:
    """The program's definitions, and the literal of each of its atoms. `columns` may have further choices."""
    formulas = _formulas(program, columns)
    definitions, meanings = _without_aliases(formulas, columns)
    if (_short_cycles(definitions) == NO_CYCLE).all():
        return definitions, meanings[definitions.first_atom :]
    # Two negations cancel in a chain of aliases, and so a cycle through them would pass for a positive one.
    definitions, meanings = _without_aliases(formulas, columns, keep_negations=True)
    literals = meanings[definitions.first_atom :]
    definitions, meanings = _without_aliases(_unrolled(definitions, _short_cycles(definitions)), columns)
    return definitions, substituted(literals, meanings)


def _formulas(program: GroundProgram, columns: Ints) -> Formulas:
    """A term for each head of each rule: the body, and the outcome that picks the head."""
    table, first_atom = program.table, FIRST_OUTCOME + int(columns[-1])
    wanted = table.heads.values != NO_HEAD
    rules = table.heads.owners[wanted]
    choices = table.choices[rules]
    outcomes = 2 * (FIRST_OUTCOME + columns[choices] + table.heads.positions[wanted])
    is_chosen = choices != NO_CHOICE
    goals = table.bodies.values.astype(np.int64)
    bodies = table.bodies.with_values(2 * (first_atom + np.abs(goals)) + (goals < 0)).take(rules)
    terms = side_by_side(bodies, Ragged(offsets_of(is_chosen.view(np.int8)), outcomes[is_chosen]))
    return Formulas(program.atom_count + 1, table.heads.values[wanted], terms)


def _without_aliases(
    formulas: Formulas, columns: Ints, *, keep_negations: bool = False
) -> tuple[Definitions, Ints]:
    """The definitions of the atoms that are more than a literal, and the new literal of every node."""
    first_atom = FIRST_OUTCOME + int(columns[-1])
    own, literals = 2 * np.arange(first_atom + formulas.count, dtype=np.int32), formulas.as_literals()
    if keep_negations:
        literals[(literals & 1 == 1) & (literals >> 1 >= first_atom)] = COMPOUND
    meanings: Ints = own.copy()
    meanings[first_atom:][literals != COMPOUND] = literals[literals != COMPOUND]
    meanings = followed(meanings)
    stays = meanings == own
    meanings = substituted(meanings, 2 * renumbering(stays))
    kept = formulas.select(stays[first_atom:])
    terms = kept.terms.with_values(substituted(kept.terms.values, meanings))
    return Definitions.of(columns, Formulas(kept.count, kept.owners, terms).normal()), meanings


def _short_cycles(definitions: Definitions) -> Ints:
    """For each node, the number of its strong component, if that is a short cycle without a negation."""
    is_stuck = definitions.levels == searches.UNREACHED
    atoms, cycles = np.flatnonzero(is_stuck), np.full(len(is_stuck), NO_CYCLE, np.int32)
    if not len(atoms):
        return cycles
    goals = definitions.goals.take(atoms)
    edges = goals.with_values(renumbering(is_stuck)[goals.values]).keep(is_stuck[goals.values])
    cycles[atoms] = labels = strong_labels(edges)
    homes, sizes = labels[goals.owners], np.bincount(labels)
    is_inner, is_negated = cycles[goals.values] == homes, definitions.formulas(atoms).terms.values & 1 == 1
    is_positive = flagged(homes[is_inner], len(sizes)) & ~flagged(homes[is_inner & is_negated], len(sizes))
    cycles[atoms] = np.where((is_positive & (sizes <= LONGEST_CYCLE))[labels], labels, NO_CYCLE)
    return cycles


def _unrolled(definitions: Definitions, cycles: Ints) -> Formulas:
    """The formulas of all atoms, and then of copies that say what each step of a least fixpoint derives.

    A component of n atoms takes at most n steps, so each of its atoms is an alias of its last copy.
    """
    atoms = np.flatnonzero(cycles != NO_CYCLE)
    counts = np.bincount(cycles[atoms])[cycles[atoms]]
    copies, firsts = Ragged(offsets_of(counts), atoms.repeat(counts)), np.zeros(len(cycles), np.int64)
    firsts[atoms] = definitions.first_term + copies.offsets[:-1]
    copied = definitions.formulas(copies.values)
    literals, steps = copied.terms.values, copies.positions[copied.readers]
    is_inner = cycles[literals >> 1] == cycles[copies.values][copied.readers]
    earlier = np.where(steps > 0, 2 * (firsts[literals >> 1] + steps - 1), FALSE)
    copied = Formulas(
        copied.count, copied.owners, copied.terms.with_values(np.where(is_inner, earlier, literals))
    )
    others = definitions.first_atom + np.flatnonzero(cycles[definitions.first_atom :] == NO_CYCLE)
    kept, aliases = (
        definitions.formulas(others),
        Ragged.from_matrix(2 * (firsts[atoms] + counts - 1)[:, None]),
    )
    owners = np.append(others[kept.owners], atoms) - definitions.first_atom
    originals = Formulas(len(others) + len(atoms), owners, Ragged.concatenate([kept.terms, aliases]))
    return Formulas.concatenate([originals, copied.normal()])
