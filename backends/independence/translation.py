"""From a ground program to its definitions, without aliases or short positive cycles."""

import numpy as np

from backends.independence.arrays import flagged, renumbering, side_by_side
from backends.independence.definitions import FIRST_OUTCOME, Definitions
from backends.independence.formulas import COMPOUND, FALSE, Formulas, followed, substituted
from compile.program import searches
from compile.program.columns import NO_CHOICE
from compile.program.dependency import strong_labels
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Ragged, offsets_of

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
