"""From a program and its examples to compiled batches."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain
from typing import NoReturn

import numpy as np

from backends.protocol import Settings
from compile.monitor import Monitor
from compile.program.ground import Distribution, GroundProgram, Observation, Rule
from compile.program.ragged import Ints, Ragged
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY, Clause, Program
from plp.language.terms import Struct, Term
from plp.tasks.diagnosis import explain_impossible
from plp.tasks.learning.batches import Compiler, Weights
from plp.tasks.learning.counting import Counter
from plp.tasks.learning.examples import Examples
from plp.tasks.learning.implied import with_implied
from plp.tasks.learning.labels import Family, Learnable, family_of, with_stand_ins
from plp.tasks.learning.parts import Cutter
from plp.tasks.learning.pieces import Observations
from plp.tasks.learning.space import Space


@dataclass(frozen=True, eq=False)
class Problem:
    families: list[Family]  # in the program's order
    space: Space
    counter: Counter
    examples: Examples
    grounded: GroundProgram  # with a query for each column of the examples

    def refuse(self, example: int) -> NoReturn:
        """Raise the error for an impossible example, with those of its observations that conflict."""
        cells = self.examples.cells[self.examples.ends[example] : self.examples.ends[example + 1]]
        evidence = [Observation(*self.grounded.queries[cell >> 1], bool(cell & 1)) for cell in cells]
        conflict = explain_impossible(replace(self.grounded, queries=(), evidence=evidence), Settings())
        why = conflict.message.partition(": ")[2]
        raise self.examples.impossible(example, why[0].upper() + why[1:] + ("" if "\n" in why else "."))


def prepare(
    program: Program,
    learnables: list[Learnable],
    examples: Examples,
    options: GroundingOptions,
    backend: str,
    monitor: Monitor,
) -> Problem:
    if learnables:  # its value would have to change as the parameters do
        options = replace(options, subqueries=None)
    grounded = _ground(with_stand_ins(program, learnables), examples, options, monitor)
    with monitor.stage("learn: compile") as details:
        chances = {choice: grounded.choices[choice] for choice in grounded.used_choices}
        traced = {distribution: family_of(distribution, learnables) for distribution in chances.values()}
        families = _in_order(learnables, set(filter(None, traced.values())))
        space = Space.of(families)
        learned = {choice for choice, distribution in chances.items() if traced[distribution]}
        atoms = [query.atom for query in grounded.queries]
        by_atom = _by_atom(examples, np.array(atoms), grounded.atom_count)
        by_atom = with_implied(by_atom, len(examples), grounded)
        atoms = list(dict.fromkeys([*atoms, *np.flatnonzero(by_atom.lengths).tolist()]))
        observations = Observations(by_atom, atoms, len(examples), Cutter(grounded, learned))
        weights = _weights(
            chances, traced, dict(zip(families, space.stated.offsets.tolist(), strict=False)), space
        )
        batches = Compiler(observations, weights, np.array(examples.counts), backend, monitor).batches()
        details.update(shapes=len(batches), rows=sum(len(batch.uses) for batch in batches))
    return Problem(families, space, Counter(batches, weights.fixed), examples, grounded)


def _ground(
    program: Program, examples: Examples, options: GroundingOptions, monitor: Monitor
) -> GroundProgram:
    """Grounded once, for all the atoms that any example observes. Each of those gets an atom of its own."""
    pairs = zip(examples.columns, examples.mentions, strict=True)
    asked = Program(tuple(Clause((Struct("query", (atom,)),), (), mention) for atom, mention in pairs))
    grounded = ground(program.without(QUERY, *EVIDENCE) + asked, options, monitor)
    by_name = {query.name: query for query in grounded.queries}
    queries, taken, aliases = [], set(), list[Rule]()
    for query in (by_name[show(atom)] for atom in examples.columns):
        if query.atom in taken:
            aliases.append(Rule((grounded.atom_count + len(aliases) + 1,), (query.atom,)))
            query = query._replace(atom=aliases[-1].heads[0])
        taken.add(query.atom)
        queries.append(query)
    rules = [*grounded.rules, *aliases]
    return replace(grounded, atom_count=grounded.atom_count + len(aliases), rules=rules, queries=queries)


def _in_order(learnables: list[Learnable], reached: set[Family]) -> list[Family]:
    """A clause without keys has its parameters even if no example reaches it."""
    numbers = {learnable: number for number, learnable in enumerate(learnables)}
    families = reached | {Family(learnable, ()) for learnable in learnables if not learnable.keys}
    return sorted(families, key=lambda family: (numbers[family.learnable], *map(_rank, family.key)))


def _rank(term: Term) -> tuple[bool, int | str]:
    return (False, term) if type(term) is int else (True, show(term))


def _weights(
    chances: dict[int, Distribution],
    traced: dict[Distribution, Family | None],
    starts: dict[Family, int],
    space: Space,
) -> Weights:
    coin, probe = (0.5, 0.5), (0.0, 1.0)
    rows = list(dict.fromkeys(chain([coin, probe], (d.floats for d, family in traced.items() if not family))))
    fixed = Ragged.of(rows, np.float64)
    places = dict(zip(rows, (fixed.offsets + len(space.free)).tolist(), strict=False))
    found = {d: starts[family] if family else places[d.floats] for d, family in traced.items()}
    return Weights({c: found[d] for c, d in chances.items()}, fixed.values, places[coin], places[probe])


def _by_atom(examples: Examples, atoms: Ints, atom_count: int) -> Ragged:
    """The cells in the form that `Observations` takes. One that an example repeats counts once."""
    cells = Ragged(np.array(examples.ends), np.array(examples.cells))
    span = 2 * len(examples)
    keys = np.sort(atoms[cells.values >> 1].astype(np.int64) * span + 2 * cells.owners + (cells.values & 1))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    if len(clashes := keys[1:][np.diff(keys >> 1) == 0]):
        atom, cell = divmod(int(clashes[np.argmin(clashes % span)]), span)
        name = show(list(examples.columns)[atoms.tolist().index(atom)])
        raise examples.impossible(cell >> 1, f"It has {name} both true and false.")
    return Ragged(np.searchsorted(keys, np.arange(atom_count + 2) * span), keys % span)
