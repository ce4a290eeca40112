"""A ground program compiled to SDDs, ready to be counted with any weights."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from backends.protocol import Marginal, Number
from backends.sdd.encoding import Encoding, Request, encode, observations, read_from_outside
from backends.sdd.manager import ExactCounter, FloatCounter, Manager, Sdd
from backends.sdd.tables import Tables
from compile.errors import ImpossibleEvidence
from compile.graphs.decomposition import ROOT
from compile.logic.algebra import agreement, all_of
from compile.logic.coins import Biases, Outcomes
from compile.logic.formulas import Formulas
from compile.monitor import Monitor
from compile.program.ground import Distribution

ZERO, HALF, ONE = Fraction(0), Fraction(1, 2), Fraction(1)


class Diagram:
    """`worlds` has one model for each total choice that agrees with the evidence.

    When negative cycles are guessed, `stable` says which guesses are stable models, and the evidence on
    the atoms above those cycles is in `observed` instead, since it depends on the guess.
    """

    def __init__(self, request: Request, monitor: Monitor, encoding: Encoding | None = None) -> None:
        self.program = request.program
        self._encoding = encoding = encoding or encoded(request, monitor)
        self._variables = encoding.variables
        if encoding.is_contradictory:
            raise ImpossibleEvidence
        with monitor.stage("sdd: compile") as details:
            self.manager = Manager(encoding.vtree, encoding.decomposition.width, request.budget, monitor)
            # A method here would make a cycle of references, which would keep the manager's memory.
            self._formula = partial(_formula, self.manager, encoding)
            self.worlds = self._define_gates(monitor)
            self.formulas, self.stable, self.observed = self._define_inlined(request, monitor)
            if not request.guessing:
                self.worlds = all_of(self.manager, [self.worlds, self.observed, *self._define_watches()])
            details.update(variables=len(self._variables), elements=self.manager.size)

    @property
    def guesses(self) -> list[int]:
        return [self._variables[node] for node in self._encoding.guesses.values()]

    def counter(
        self, exact: bool, choices: Sequence[Distribution] | None = None
    ) -> FloatCounter | ExactCounter:
        """A counter with these distributions, or the program's own."""
        weights = [(HALF, HALF)] * self.manager.variable_count
        for gate in self._encoding.gates:
            if gate in self._variables:
                weights[self._variables[gate] - 1] = ONE, ONE
        biases = Biases(self.program.choices if choices is None else choices)
        for coin, node in self._encoding.coins.items():
            if node in self._variables:
                weights[self._variables[node] - 1] = biases[coin], 1 - biases[coin]
        return ExactCounter(weights) if exact else FloatCounter(weights)

    def marginals(self, atoms: Sequence[int], exact: bool) -> list[Marginal]:
        """The well-founded marginals, given the evidence."""
        manager, worlds, named, forced = (
            self.manager,
            self.worlds,
            self._encoding.readable,
            self._encoding.forced,
        )
        counter = self.counter(exact)
        if not (total := counter.count(worlds)):
            raise ImpossibleEvidence
        asked = [literal for atom in atoms if atom in named for literal in named[atom][::2]]
        free = [literal for literal in asked if abs(literal) in self._variables]
        shares: dict[int, Number] = {literal: ONE if literal in forced else ZERO for literal in asked}
        shares |= zip(
            free,
            counter.marginals(worlds, list(map(self._encoding.number, free))) if free else (),
            strict=True,
        )

        def share(formula: Sdd) -> Fraction:
            return counter.count(manager.conjoin(worlds, formula)) / total

        return [
            Marginal(shares[named[atom][0]], shares[named[atom][2]])
            if atom in named
            else Marginal(share(self.formulas.true[atom]), share(self.formulas.undefined(atom)))
            for atom in atoms
        ]

    def is_named(self, atom: int) -> bool:
        return atom in self._encoding.named

    def total_choice(self, formula: Sdd) -> dict[int, int | None]:
        """The outcomes, in one of a formula's models, of the choices that matter to it."""
        literals = set(self.manager.implicant(formula))
        numbers = {
            coin: self._variables[n] for coin, n in self._encoding.coins.items() if n in self._variables
        }
        biases, outcomes = Biases(self.program.choices), {}
        for choice in {
            coin[0] for coin, number in numbers.items() if not literals.isdisjoint((number, -number))
        }:
            coins = [(choice, outcome) for outcome in range(len(self.program.choices[choice].probabilities))]
            outcomes[choice] = next(
                (c[1] for c in coins if numbers.get(c) in literals or biases[c] == 1), None
            )
        return outcomes

    def _define_gates(self, monitor: Monitor) -> Sdd:
        """Conjoin the gates' definitions bucket by bucket, up the elimination tree."""
        encoding, manager = self._encoding, self.manager
        order, parent = encoding.decomposition.order, encoding.decomposition.parent
        position = {encoding.nodes[vertex]: index for index, vertex in enumerate(order)}
        buckets: dict[int, list[Sdd]] = {}
        for gate in encoding.gates:
            left, right = encoding.circuit.gates[gate]
            value, output = manager.conjoin(self._formula(left), self._formula(right)), self._formula(gate)
            places = [position[node] for node in (gate, abs(left), abs(right)) if node in position]
            buckets.setdefault(order[min(places)] if places else ROOT, []).append(
                agreement(manager, output, value)
            )
        for done, vertex in enumerate(order):
            if vertex in buckets:
                monitor.progress(done, len(order))
                buckets.setdefault(parent[vertex], []).append(all_of(manager, buckets.pop(vertex)))
        return all_of(manager, buckets.get(ROOT, []))

    def _define_inlined(self, request: Request, monitor: Monitor) -> tuple[Formulas[Sdd], Sdd, Sdd]:
        program, encoding, manager = self.program, self._encoding, self.manager
        fixed = Biases(program.choices) if request.fixed_probabilities else None
        formula = self._formula
        outcomes = Outcomes(manager, lambda coin: formula(encoding.coins[coin]), fixed)
        position = {
            encoding.nodes[vertex]: index for index, vertex in enumerate(encoding.decomposition.order)
        }
        formulas = Formulas(program, manager, outcomes, lambda atom: position[encoding.vertices[atom]])
        for atom, (true, possible, _) in encoding.named.items():
            formulas.assume(atom, self._formula(true), self._formula(possible))
        wanted, observed = read_from_outside(request) if encoding.inlined else set(), observations(program)
        observe = formulas.has_value if request.guessing else formulas.observe
        tables = Tables(encoding.tables, manager, formulas, lambda atom: formula(encoding.vertices[atom]))
        stable, required = [], list[Sdd]()
        for done, component in enumerate(encoding.inlined):
            monitor.progress(done, len(encoding.inlined))
            if guesses := {a: self._formula(encoding.guesses[a]) for a in component if a in encoding.guesses}:
                stable.append(formulas.define_given(component, guesses))
            else:
                formulas.define(component, wanted.intersection(component))
            required += tables.replace(component[0])
            required += [observe(atom, value) for atom in component for value in observed.get(atom, ())]
        stable += [manager.negate(formulas.true[atom]) for atom in program.constraints]
        return formulas, all_of(manager, stable), all_of(manager, required)

    def _define_watches(self) -> Iterator[Sdd]:
        for atom, (true, possible) in self._encoding.watches.items():
            yield agreement(self.manager, self._formula(true), self.formulas.true[atom])
            yield agreement(self.manager, self._formula(possible), self.formulas.possible[atom])


def encoded(request: Request, monitor: Monitor) -> Encoding:
    with monitor.stage("sdd: encode") as details:
        encoding = encode(request, monitor)
        details.update(gates=len(encoding.gates), inlined=len(encoding.vertices))
        details.update(width=encoding.decomposition.width)
    return encoding


def _formula(manager: Manager, encoding: Encoding, literal: int) -> Sdd:
    if abs(literal) in encoding.variables:
        return manager.literal(encoding.number(literal))
    return manager.true if literal in encoding.forced else manager.false
