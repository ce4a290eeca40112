"""The most probable world as a cheapest stable model, which clasp finds with nothing compiled.

An outcome costs minus the logarithm of its probability, scaled and rounded down to an integer. So no world
is more probable than its cost says, and the search goes on until none is left that could beat the best.
Worlds are compared in fractions.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from math import floor, fsum, prod

import numpy as np

from backends.model import UNMADE, Optimum, Request
from backends.numbers import logarithm
from backends.protocol import Unsuitable
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.passes.maximising import guarded_choices
from compile.program.ground import NO_HEAD, ChoiceRule, ExtendedRule, GroundProgram, WeightRule

TOTAL_COST = 2**30  # of all outcomes, since clasp adds up the costs of equivalent atoms in 32 bits
FIRST_CONFLICTS = 1_000
LITERAL_SECONDS = 1e-5
CONFLICT_SECONDS, CONFLICT_SECONDS_FOR_A_LITERAL = 3e-5, 3e-9


def maximise(request: Request, monitor: Monitor) -> Optimum:
    if request.maximised != "choices":
        raise Unsuitable("clasp finds only the best values of all the choices")
    program = request.program
    monitor.spend(LITERAL_SECONDS * program.literal_count)
    with monitor.stage("clingo: optimise"):
        encoding = _Encoding(program)
        best = max(_candidates(encoding, monitor), key=encoding.odds, default=None)
    if best is None:
        raise ImpossibleEvidence
    outcomes = np.full(len(program.choices), UNMADE)
    for choice, outcome in map(encoding.outcomes.__getitem__, best):
        outcomes[choice] = outcome
    return Optimum.of_world(program.choice_table, outcomes)


class _Encoding:
    """An atom for each outcome, of which exactly one holds where a body of the choice's rules does."""

    def __init__(self, program: GroundProgram) -> None:
        self.outcomes: dict[int, tuple[int, int]] = {}  # the choice and the outcome, by atom
        self.shares: dict[int, Fraction] = {}  # of the outcomes that cost something, relative to none
        self.rules = [(NO_HEAD, [-seen.atom if seen.value else seen.atom]) for seen in program.evidence]
        self.extended: list[ExtendedRule] = []
        self.size, self._atoms = program.literal_count, count(program.atom_count + 1)
        made = {choice: next(self._atoms) for choice in guarded_choices(program)}
        picks = {c: self._pick(program, c, (made[c],) if c in made else ()) for c in program.used_choices}
        for heads, body, choice, _ in program.rules:
            if choice is None:
                self.rules.append((heads[0], list(body)))
                continue
            if choice in made:
                self.rules.append((made[choice], list(body)))
            own = picks[choice]
            self.rules += [(head, [*body, own[i]]) for i, head in enumerate(heads) if head and i in own]
        self.atom_count = next(self._atoms)

    def odds(self, world: frozenset[int]) -> Fraction:
        """In proportion to a world's probability."""
        return prod((share**times for share, times in self.paid(world).items()), start=Fraction(1))

    def paid(self, world: frozenset[int]) -> Counter[Fraction]:
        return Counter(self.shares[atom] for atom in world if atom in self.shares)

    def _pick(self, program: GroundProgram, choice: int, guard: tuple[int, ...]) -> dict[int, int]:
        chances = program.choices[choice]
        possible = {outcome: p for outcome, p in enumerate((*chances.probabilities, chances.rest)) if p}
        atoms, free = (
            {outcome: next(self._atoms) for outcome in possible},
            1 if guard else max(possible.values()),
        )
        self.outcomes |= {atom: (choice, outcome) for outcome, atom in atoms.items()}
        self.shares |= {atoms[outcome]: p / free for outcome, p in possible.items() if p < free}
        *others, last = atoms.values()
        self.extended.append(ChoiceRule(tuple(others), guard))
        self.rules.append((last, [*guard, *(-atom for atom in others)]))
        if len(others) > 1:
            self.extended.append(
                WeightRule(several := next(self._atoms), tuple(others), (1,) * len(others), 2)
            )
            self.rules.append((NO_HEAD, [several]))
        return atoms


def _candidates(encoding: _Encoding, monitor: Monitor) -> Iterator[frozenset[int]]:
    """Worlds, of which one is the most probable.

    After each, all those go that pay each share at least as often. That takes most ties with it.
    """
    from compile.clingo import Optimiser, Unfinished

    alike = defaultdict[Fraction, list[int]](list)
    for atom, share in encoding.shares.items():
        alike[share].append(atom)
    logs = {share: -logarithm(share) for share in alike}
    scale = TOTAL_COST / (1 + fsum(logs[share] * len(atoms) for share, atoms in alike.items()))
    costs = [(atom, floor(scale * logs[share])) for share, atoms in alike.items() for atom in atoms]
    solver = Optimiser(encoding.atom_count, encoding.rules, (), encoding.outcomes, encoding.extended, costs)
    conflicts, most = FIRST_CONFLICTS, None
    while True:
        monitor.spend(conflicts * (CONFLICT_SECONDS + CONFLICT_SECONDS_FOR_A_LITERAL * encoding.size))
        try:
            world = solver.cheapest(most, conflicts)
        except Unfinished:
            conflicts *= 2
            continue
        if world is None:
            return
        yield world
        paid = encoding.paid(world)
        cost = 1 + floor(scale * fsum(logs[share] * times for share, times in paid.items()))
        most = cost if most is None else min(most, cost)
        solver.forbid((times, alike[share]) for share, times in paid.items())
