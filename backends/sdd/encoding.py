"""Which atoms get a variable of their own, and the vtree for the result.

A *named* atom is a gate of a circuit. One SDD holds the definitions of all gates; it is linear in size
at bounded width, and one pass over it gives every marginal. An *inlined* atom is an SDD of its own, over
the coins and the named atoms. That suits dense cycles, whose circuits are much wider than their programs.
Whatever reads an inlined atom is inlined too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from backends.sdd.tables import Table
from compile.graphs.decomposition import Decomposition, decompose
from compile.graphs.vtree import Vtree, vtree
from compile.logic.circuit import Circuit
from compile.logic.coins import Coin, Outcomes
from compile.logic.fixpoint import atom_decomposition
from compile.logic.formulas import Formulas
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from compile.program.structure import body_atoms, components, is_cyclic, is_stratified, negated_within

MAX_UNROLLED = 4_000  # rule instances, for a cycle that only iteration can solve
MAX_SUBSTITUTED_WIDTH = 3  # of a linear cycle's atoms: its circuit's width is about the square
MAX_CYCLIC_WIDTH = 13  # of the circuit: beyond it, cycles are better inlined
FEW_QUERIES = 8
FEW_COINS = 12  # an SDD over so few is small under any vtree
PATIENCE = 10  # an element costs hundreds of table entries, but an SDD is much smaller than its width allows


@dataclass(frozen=True)
class Request:
    program: GroundProgram
    observable: Collection[int] = ()  # atoms whose values are given later
    inline: bool = False  # every atom, as suits a large program over few choices
    tables: Sequence[Table] = ()  # whose heads may get variables, in place of gates


@dataclass
class Encoding:
    """The graph's vertices are the circuit's nodes, and extra inputs that stand for the inlined part."""

    circuit: Circuit = field(default_factory=Circuit)
    coins: dict[Coin, int] = field(default_factory=dict)
    named: dict[int, tuple[int, int, int]] = field(default_factory=dict)  # true, possible, undefined
    inlined: list[list[int]] = field(default_factory=list)  # components, from the bottom up
    vertices: dict[int, int] = field(default_factory=dict)  # of the inlined atoms
    watches: dict[int, tuple[int, int]] = field(default_factory=dict)  # of the observable: true, possible
    tables: Sequence[Table] = ()  # the vertices of their heads are variables
    forced: set[int] = field(default_factory=set)  # literals that the evidence implies
    gates: list[int] = field(default_factory=list)
    nodes: list[int] = field(default_factory=list)  # by their number in the decomposition
    decomposition: Decomposition = field(init=False)

    @cached_property
    def variables(self) -> dict[int, int]:
        """The number, from 0, of each node that is a variable of the SDD."""
        watches = (node for pair in self.watches.values() for node in pair)
        heads = (self.vertices[atom] for table in self.tables for atom in table)
        chosen = {*self.gates, *self.coins.values(), *watches, *heads}
        return {node: number for number, node in enumerate(filter(chosen.__contains__, self.nodes))}

    @cached_property
    def vtree(self) -> Vtree:
        numbers = self.variables
        return vtree(
            self.decomposition, {i: numbers[node] for i, node in enumerate(self.nodes) if node in numbers}
        )

    @cached_property
    def readable(self) -> dict[int, tuple[int, int, int]]:
        """As `named`, with the heads of tables too. One pass over the SDD gives the marginals of them all."""
        heads = {atom: self.vertices[atom] for table in self.tables for atom in table}
        return self.named | {atom: (node, node, self.circuit.false) for atom, node in heads.items()}

    @property
    def is_contradictory(self) -> bool:
        return any(-literal in self.forced for literal in self.forced)

    def coin(self, coin: Coin) -> int:
        if coin not in self.coins:
            self.coins[coin] = self.circuit.input()
        return self.coins[coin]


def encode(request: Request, monitor: Monitor) -> Encoding:
    program = request.program
    parts = list(components(program, [*program.targets, *request.observable, *program.definitions]))
    everything = {component[0] for component in parts}
    if request.inline:
        return _encode(request, monitor, parts, everything)
    cycles = [component for component in parts if is_cyclic(program, component)]
    if request.tables and not cycles and _suits_tables(request, parts):
        return _encode(request, monitor, parts, everything, request.tables)
    hard = [component for component in cycles if _must_inline(request, component)]
    encoding = _encode(request, monitor, parts, {component[0] for component in hard})
    if encoding.decomposition.width > MAX_CYCLIC_WIDTH and len(hard) < len(cycles):
        encoding = _encode(request, monitor, parts, {component[0] for component in cycles})
    if encoding.decomposition.width > MAX_CYCLIC_WIDTH and encoding.gates and _is_mostly_asked(request):
        encoding = _encode(request, monitor, parts, everything)
    return encoding


def _suits_tables(request: Request, parts: list[list[int]]) -> bool:
    """Whether gates would be wide, and wider than tables are, by the first order that is found for each."""
    with_gates = _encode(request, None, parts, set()).decomposition.width
    if with_gates <= MAX_CYCLIC_WIDTH:
        return False
    return (
        _encode(request, None, parts, {part[0] for part in parts}, request.tables).decomposition.width
        <= with_gates
    )


def _is_mostly_asked(request: Request) -> bool:
    """Then the queries may be wide only together, and an SDD for each is far smaller than one for all."""
    observed = sum(1 for observation in request.program.evidence if observation.name) + len(
        request.observable
    )
    return len(request.program.queries) > 2 * observed + FEW_QUERIES


def _must_inline(request: Request, component: list[int]) -> bool:
    program, members = request.program, set(component)
    negated = negated_within(program, component)
    rules = [rule for atom in component for rule in program.definitions[atom]]
    if negated:
        return len(component) ** 2 * len(rules) > MAX_UNROLLED
    if any(len(members.intersection(rule.body)) > 1 for rule in rules):
        return len(component) * len(rules) > MAX_UNROLLED
    reads = {atom: members.intersection(body_atoms(program, atom)) for atom in component}
    return len(reads) > MAX_SUBSTITUTED_WIDTH + 1 and atom_decomposition(reads).width > MAX_SUBSTITUTED_WIDTH


def _encode(
    request: Request,
    monitor: Monitor | None,
    parts: list[list[int]],
    seeds: set[int],
    tables: Sequence[Table] = (),
) -> Encoding:
    """With no monitor to announce a search to, the first order of elimination will do."""
    program, encoding = request.program, Encoding(tables=tables)
    inlined = _inlined_atoms(program, parts, seeds)
    encoding.inlined = [component for component in parts if component[0] in inlined]
    outcomes = Outcomes(encoding.circuit, encoding.coin, None)
    required = _name_atoms(request, [c for c in parts if c[0] not in inlined], inlined, outcomes, encoding)
    circuit, links = encoding.circuit, list(_links(request, outcomes, encoding))
    encoding.forced = circuit.implied(required)
    cone = circuit.cone(
        [*required, *(literal for literals in encoding.named.values() for literal in literals)]
    )
    encoding.gates = [node for node in cone if node in circuit.gates]
    links += [[gate, *map(abs, circuit.gates[gate])] for gate in encoding.gates]
    constant = set(map(abs, encoding.forced))
    encoding.nodes = sorted({node for link in links for node in link} - constant)
    number = {node: index for index, node in enumerate(encoding.nodes)}
    cliques = ([number[node] for node in link if node in number] for link in links)
    patience, hearer = PATIENCE if monitor and len(encoding.coins) > FEW_COINS else 0, monitor or Monitor()
    encoding.decomposition = decompose(
        len(number), cliques, patience=patience, announce=lambda seconds, _: hearer.spend(seconds)
    )
    return encoding


def _inlined_atoms(program: GroundProgram, parts: list[list[int]], seeds: set[int]) -> set[int]:
    """The seeds' components and all above them, with the probabilistic facts that only those read."""
    inlined: set[int] = set()
    read_by_named = set(program.targets)
    for component in parts if seeds else ():
        read = [other for atom in component for other in body_atoms(program, atom)]
        if component[0] in seeds or not inlined.isdisjoint(read):
            inlined.update(component)
        else:
            read_by_named.update(read)
    facts = (atom for atom, rules in program.definitions.items() if not any(rule.body for rule in rules))
    return inlined.union(atom for atom in facts if atom not in read_by_named) if seeds else inlined


def _name_atoms(
    request: Request, parts: list[list[int]], inlined: set[int], outcomes: Outcomes[int], encoding: Encoding
) -> list[int]:
    """Build the circuit of the named atoms, and give the literals that their evidence requires."""
    program, circuit = request.program, encoding.circuit
    formulas = Formulas(program, circuit, outcomes)
    wanted, observed, required = read_from_outside(request), observations(program), []
    for component in parts:
        formulas.define(component, wanted.intersection(component))
        for atom in component:
            required += [formulas.observe(atom, value) for value in observed.get(atom, ())]
    read = (other for atom in inlined for other in body_atoms(program, atom))
    asked = {*program.targets, *request.observable}
    for atom in dict.fromkeys([*program.targets, *request.observable, *read]):
        if atom not in inlined:
            literals = formulas.true[atom], formulas.possible[atom], formulas.undefined(atom)
            true, possible, undefined = map(circuit.as_gate, literals) if atom in asked else literals
            encoding.named[atom] = true, possible, undefined if atom in asked else circuit.false
    return required


def _links(request: Request, outcomes: Outcomes[int], encoding: Encoding) -> Iterator[list[int]]:
    """The cliques that keep each inlined rule's variables near each other in the vtree."""
    program, circuit, vertices = request.program, encoding.circuit, encoding.vertices
    for component in encoding.inlined:
        vertices.update((atom, circuit.input()) for atom in component)
    if watched := [atom for atom in request.observable if atom in vertices]:
        is_two_valued = is_stratified(program)
        for atom in watched:
            encoding.watches[atom] = vertices[atom], vertices[atom] if is_two_valued else circuit.input()
        yield from map(list, encoding.watches.values())
    yield from ([vertices[atom] for atom in table] for table in encoding.tables)
    for atom, vertex in vertices.items():
        yield [vertex]
        for rule in program.definitions.get(atom, ()):
            members = [vertex]
            for other in map(abs, rule.body):
                members += [vertices[other]] if other in vertices else map(abs, encoding.named[other])
            if rule.choice is not None:
                outcomes(rule.choice, len(rule.heads) - 1 - rule.heads[::-1].index(atom))  # makes the coins
                coins = ((rule.choice, outcome) for outcome in range(len(rule.heads)))
                members += [encoding.coins[coin] for coin in coins if coin in encoding.coins]
            hub = circuit.input() if len(members) > 8 else None  # a long body's clique would be too wide
            yield from ([hub, member] for member in members) if hub else [members]
    for node in (abs(literal) for literals in encoding.named.values() for literal in literals):
        yield [node]


def read_from_outside(request: Request) -> set[int]:
    """The atoms that a question or another component reads."""
    program = request.program
    wanted = {*program.targets, *request.observable}
    for component in components(program):
        wanted |= {other for atom in component for other in body_atoms(program, atom)}.difference(component)
    return wanted


def observations(program: GroundProgram) -> dict[int, list[bool]]:
    observed: dict[int, list[bool]] = {}
    for observation in program.evidence:
        observed.setdefault(observation.atom, []).append(observation.value)
    return observed
