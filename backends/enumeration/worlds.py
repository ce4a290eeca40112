"""The total choices of a ground program, one at a time, and the models of each from clingo."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import count, product
from math import lcm, log10, prod
from typing import NamedTuple

from compile.clingo import NormalRule, Solver
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.choices import Outcome, alternatives, in_source_order
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.structure import cycles, negated_within

MAX_TOTAL_CHOICES = 2**18
ADVICE = "The clingo backend takes them one by one. The default backend does not."
CALL_SECONDS, LITERAL_SECONDS = 4e-5, 2e-7  # for each call of the solver
CALLS = 5  # for a total choice, unless the program is stratified and normal

Atoms = frozenset[int]


class World(NamedTuple):
    outcomes: tuple[Outcome, ...]  # in the order of `Worlds.choices`
    weight: int  # its probability, times `Worlds.scale`
    switches: list[int]  # the outcomes, as the solver's literals


class Worlds:
    """Models hold only the `shown` atoms. More than `most` total choices are refused, with the `advice`."""

    def __init__(self, program: GroundProgram, shown: Collection[int], most: int, advice: str) -> None:
        self._program = program
        self._shown = frozenset(shown)
        self.choices, outcomes = in_source_order(program), alternatives(program)
        self._alternatives = {choice: outcomes[choice] for choice in self.choices}
        self._count = _count([len(options) for options in self._alternatives.values()], most, advice)
        self._scales = [lcm(*(p.denominator for p in o.values())) for o in self._alternatives.values()]
        self.scale = prod(self._scales)
        fresh = count(program.atom_count + 1)
        self._switches = {
            choice: {outcome: next(fresh) for outcome in options if outcome is not None}
            for choice, options in self._alternatives.items()
        }
        negated = (atom for component in cycles(program) for atom in negated_within(program, component))
        self._is_stratified = next(negated, None) is None
        self._fresh = next(fresh)

    def each(self, monitor: Monitor) -> Iterator[World]:
        """The total choices of positive probability. The last choice varies fastest."""
        calls = 1 if self._is_stratified and self._program.is_normal else CALLS
        monitor.spend(self._count * calls * _seconds_for_a_call(self._program), sure=True)
        columns = [
            [
                (
                    outcome,
                    int(p * scale),
                    [s if o == outcome else -s for o, s in self._switches[choice].items()],
                )
                for outcome, p in self._alternatives[choice].items()
            ]
            for choice, scale in zip(self.choices, self._scales, strict=True)
        ]
        for done, picks in enumerate(product(*columns)):
            monitor.progress(done, self._count)
            outcomes, weights, switches = zip(*picks, strict=True) if picks else ((), (), ())
            yield World(outcomes, prod(weights), [literal for literals in switches for literal in literals])

    def stable_models(self, world: World, most: int, given: Sequence[int] = ()) -> list[Atoms]:
        """Up to so many of a world's stable models in which the given literals hold."""
        return self._solver.models([*world.switches, *given], most)

    def well_founded_model(self, world: World) -> tuple[Atoms, Atoms]:
        """The atoms that are true, and those that are true or undefined, by the alternating fixpoint."""
        assert not self._program.extended
        if self._is_stratified:
            (model,) = self.stable_models(world, 1)
            return model, model
        true: Atoms = frozenset()
        while True:
            possible = self._least_model(world, true)
            true, before = self._least_model(world, possible), true
            if true in (before, possible):
                return true & self._shown, possible & self._shown

    def _least_model(self, world: World, assumed: Atoms) -> Atoms:
        """Of the world's reduct by the assumed atoms."""
        guesses = [twin if atom in assumed else -twin for atom, twin in self._twins.items()]
        return self._reducts.models([*world.switches, *guesses], 1)[0]

    @cached_property
    def _solver(self) -> Solver:
        constraints = [(NO_HEAD, [atom]) for atom in self._program.constraints]
        rules = [*self._rules(), *constraints]
        return Solver(self._fresh, rules, self._all_switches(), self._shown, self._program.extended)

    @cached_property
    def _twins(self) -> dict[int, int]:
        """For each negated atom, a switch that its negations read in its place."""
        negated = {-literal for rule in self._program.rules for literal in rule.body if literal < 0}
        return dict(zip(sorted(negated), count(self._fresh)))

    @cached_property
    def _reducts(self) -> Solver:
        twins = self._twins
        rules = [(head, [b if b > 0 else -twins[-b] for b in body]) for head, body in self._rules()]
        switches = [*self._all_switches(), *twins.values()]
        return Solver(self._fresh + len(twins), rules, switches, self._shown.union(twins))

    def _all_switches(self) -> list[int]:
        return [switch for switches in self._switches.values() for switch in switches.values()]

    def _rules(self) -> Iterator[NormalRule]:
        for heads, body, choice, _ in self._program.rules:
            guards = {0: ()} if choice is None else {o: (s,) for o, s in self._switches[choice].items()}
            yield from ((heads[o], (*body, *guard)) for o, guard in guards.items() if heads[o] != NO_HEAD)


def forecast(program: GroundProgram, monitor: Monitor) -> None:
    """Let quicker methods go first, since even to list the choices of a large program takes a while."""
    count = min(2 ** min(len(program.used_choices), 64), MAX_TOTAL_CHOICES)
    monitor.spend(0, ahead=count * CALLS * _seconds_for_a_call(program))


def _seconds_for_a_call(program: GroundProgram) -> float:
    return CALL_SECONDS + LITERAL_SECONDS * program.literal_count


def fits(program: GroundProgram, true: Atoms, possible: Atoms) -> bool:
    """Whether a model agrees with the evidence. An undefined atom agrees with neither value."""
    return all(e.atom in true if e.value else e.atom not in possible for e in program.evidence)


def _count(sizes: Sequence[int], most: int, advice: str) -> int:
    digits = sum(map(log10, sizes))
    if digits < 12 and prod(sizes) <= most:
        return prod(sizes)
    whole, fraction = divmod(digits, 1)
    total = f"{prod(sizes):,}" if digits < 12 else f"about {10**fraction:.1f}e{whole:.0f}"
    raise LimitError(f"there are {total} total choices, and at most {most:,} can be listed\n{advice}")
