"""A ground program compiled to SDDs, ready to be counted with any weights."""

from collections.abc import Iterator
from functools import partial

from backends.sdd.encoding import Encoding, Request, encode, observations, read_from_outside
from backends.sdd.manager import Manager, Sdd
from backends.sdd.tables import Tables
from compile.graphs.decomposition import ROOT
from compile.logic.algebra import agreement, all_of
from compile.logic.coins import Outcomes
from compile.logic.formulas import Formulas
from compile.monitor import Monitor


class Diagram:
    """`worlds` has one model for each total choice that agrees with the evidence."""

    def __init__(self, request: Request, monitor: Monitor, encoding: Encoding) -> None:
        self.program, self._encoding = request.program, encoding
        with monitor.stage("sdd: compile") as details:
            self.manager = Manager(encoding.vtree, monitor)
            # A method here would make a cycle of references, which would keep the manager's memory.
            self._formula = partial(_formula, self.manager, encoding)
            self.worlds = self._define_gates(monitor)
            self.formulas, observed = self._define_inlined(request, monitor)
            self.worlds = all_of(self.manager, [self.worlds, observed, *self._define_watches()])
            details.update(variables=len(encoding.variables), elements=self.manager.size)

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

    def _define_inlined(self, request: Request, monitor: Monitor) -> tuple[Formulas[Sdd], Sdd]:
        program, encoding, manager = self.program, self._encoding, self.manager
        formula = self._formula
        outcomes = Outcomes(manager, lambda coin: formula(encoding.coins[coin]), None)
        position = {
            encoding.nodes[vertex]: index for index, vertex in enumerate(encoding.decomposition.order)
        }
        formulas = Formulas(program, manager, outcomes, lambda atom: position[encoding.vertices[atom]])
        for atom, (true, possible, _) in encoding.named.items():
            formulas.assume(atom, self._formula(true), self._formula(possible))
        wanted, observed = read_from_outside(request) if encoding.inlined else set(), observations(program)
        tables = Tables(encoding.tables, manager, formulas, lambda atom: formula(encoding.vertices[atom]))
        required = list[Sdd]()
        for done, component in enumerate(encoding.inlined):
            monitor.progress(done, len(encoding.inlined))
            formulas.define(component, wanted.intersection(component))
            required += tables.replace(component[0])
            required += [
                formulas.observe(atom, value) for atom in component for value in observed.get(atom, ())
            ]
        return formulas, all_of(manager, required)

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
        return manager.literal(encoding.variables[abs(literal)], literal > 0)
    return manager.true if literal in encoding.forced else manager.false
