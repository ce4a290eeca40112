"""A ground program compiled to SDDs, ready to be counted with any weights."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from backends.protocol import Marginal, Number
from backends.sdd.encoding import Request, encode, observations, read_from_outside
from backends.sdd.manager import ExactCounter, FloatCounter, Manager, Sdd
from compile.errors import ImpossibleEvidence
from compile.graphs.decomposition import ROOT
from compile.graphs.vtree import vtree_text
from compile.logic.algebra import all_of
from compile.logic.coins import Biases, Outcomes
from compile.logic.formulas import Formulas
from compile.monitor import Monitor
from compile.program.ground import Distribution, Observation

ZERO, HALF, ONE = Fraction(0), Fraction(1, 2), Fraction(1)


class Diagram:
    """`worlds` has one model for each total choice that agrees with the evidence.

    When negative cycles are guessed, `stable` says which guesses are stable models, and the evidence on
    the atoms above those cycles is in `observed` instead, since it depends on the guess.
    """

    def __init__(self, request: Request, monitor: Monitor) -> None:
        self.program = request.program
        with monitor.stage("sdd: encode") as details:
            self._encoding = encoding = encode(request)
            details.update(gates=len(encoding.gates), inlined=len(encoding.vertices))
            details.update(width=encoding.decomposition.width)
        if any(-literal in encoding.forced for literal in encoding.forced):
            raise ImpossibleEvidence
        is_variable = {*encoding.gates, *encoding.coins.values(), *encoding.guesses.values()}
        nodes = [node for node in encoding.nodes if node in is_variable]
        self._variables = {node: number for number, node in enumerate(nodes, 1)}
        placed = {i: self._variables[node] for i, node in enumerate(encoding.nodes) if node in is_variable}
        with monitor.stage("sdd: compile") as details:
            self.manager = Manager(
                vtree_text(encoding.decomposition, placed), encoding.decomposition.width, request.budget
            )
            self.worlds = self._define_gates(monitor)
            self.formulas, self.stable, self.observed = self._define_inlined(request, monitor)
            if not request.guessing:
                self.worlds = self.manager.conjoin(self.worlds, self.observed)
            details.update(variables=len(nodes), elements=self.manager.size)

    @property
    def guesses(self) -> list[int]:
        return [self._variables[node] for node in self._encoding.guesses.values()]

    def counter(
        self, exact: bool, choices: Sequence[Distribution] | None = None, given: Iterable[int] = ()
    ) -> FloatCounter | ExactCounter:
        """A counter with these distributions, or the program's own, and with some gates' literals given."""
        weights = [(HALF, HALF)] * self.manager.variable_count
        for gate in self._encoding.gates:
            if gate in self._variables:
                weights[self._variables[gate] - 1] = ONE, ONE
        biases = Biases(self.program.choices if choices is None else choices)
        for coin, node in self._encoding.coins.items():
            if node in self._variables:
                weights[self._variables[node] - 1] = biases[coin], 1 - biases[coin]
        for literal in given:
            true, false = weights[index := self._variables[abs(literal)] - 1]
            if (true if literal > 0 else false) == 0:
                raise ImpossibleEvidence
            weights[index] = (true, ZERO) if literal > 0 else (ZERO, false)
        return ExactCounter(weights) if exact else FloatCounter(weights)

    def marginals(
        self,
        atoms: Sequence[int],
        exact: bool,
        choices: Sequence[Distribution] | None = None,
        evidence: Sequence[Observation] = (),
    ) -> list[Marginal]:
        """The well-founded marginals, given further evidence on observable atoms."""
        manager, named, forced = self.manager, self._encoding.named, self._encoding.forced
        given = [named[e.atom][0] if e.value else -named[e.atom][1] for e in evidence if e.atom in named]
        conditions = [self.formulas.has_value(e.atom, e.value) for e in evidence if e.atom not in named]
        worlds = all_of(manager, [self.worlds, *conditions])
        counter = self.counter(
            exact, choices, [literal for literal in given if abs(literal) in self._variables]
        )
        if any(-literal in forced for literal in given) or not (total := counter.count(worlds)):
            raise ImpossibleEvidence
        asked = [literal for atom in atoms if atom in named for literal in named[atom][::2]]
        free = [literal for literal in asked if abs(literal) in self._variables]
        shares: dict[int, Number] = {literal: ONE if literal in forced else ZERO for literal in asked}
        shares |= zip(
            free, counter.marginals(worlds, [self._number(x) for x in free]) if free else (), strict=True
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

    def _number(self, literal: int) -> int:
        return self._variables[literal] if literal > 0 else -self._variables[-literal]

    def _formula(self, literal: int) -> Sdd:
        if abs(literal) in self._variables:
            return self.manager.literal(self._number(literal))
        return self.manager.true if literal in self._encoding.forced else self.manager.false

    def _define_gates(self, monitor: Monitor) -> Sdd:
        """Conjoin the gates' definitions bucket by bucket, up the elimination tree."""
        encoding, manager = self._encoding, self.manager
        order, parent = encoding.decomposition.order, encoding.decomposition.parent
        position = {encoding.nodes[vertex]: index for index, vertex in enumerate(order)}
        buckets: dict[int, list[Sdd]] = {}
        for gate in encoding.gates:
            left, right = encoding.circuit.gates[gate]
            value, output = manager.conjoin(self._formula(left), self._formula(right)), self._formula(gate)
            agree = manager.conjoin(output, value), manager.negate(manager.disjoin(output, value))
            places = [position[node] for node in (gate, abs(left), abs(right)) if node in position]
            buckets.setdefault(order[min(places)] if places else ROOT, []).append(manager.disjoin(*agree))
        for done, vertex in enumerate(order):
            if vertex in buckets:
                monitor.progress(done, len(order))
                buckets.setdefault(parent[vertex], []).append(all_of(manager, buckets.pop(vertex)))
        return all_of(manager, buckets.get(ROOT, []))

    def _define_inlined(self, request: Request, monitor: Monitor) -> tuple[Formulas[Sdd], Sdd, Sdd]:
        program, encoding, manager = self.program, self._encoding, self.manager
        fixed = Biases(program.choices) if request.fixed_probabilities else None
        outcomes = Outcomes(manager, lambda coin: self._formula(encoding.coins[coin]), fixed)
        position = {
            encoding.nodes[vertex]: index for index, vertex in enumerate(encoding.decomposition.order)
        }
        formulas = Formulas(program, manager, outcomes, lambda atom: position[encoding.vertices[atom]])
        for atom, (true, possible, _) in encoding.named.items():
            formulas.assume(atom, self._formula(true), self._formula(possible))
        wanted, observed = read_from_outside(request) if encoding.inlined else set(), observations(program)
        observe = formulas.has_value if request.guessing else formulas.observe
        stable, required = [], []
        for done, component in enumerate(encoding.inlined):
            monitor.progress(done, len(encoding.inlined))
            if guesses := {a: self._formula(encoding.guesses[a]) for a in component if a in encoding.guesses}:
                stable.append(formulas.define_given(component, guesses))
            else:
                formulas.define(component, wanted.intersection(component))
            required += [observe(atom, value) for atom in component for value in observed.get(atom, ())]
        stable += [manager.negate(formulas.true[atom]) for atom in program.constraints]
        return formulas, all_of(manager, stable), all_of(manager, required)
