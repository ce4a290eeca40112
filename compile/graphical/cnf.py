"""A weighted CNF whose weighted model count is the probability of the evidence.

The clauses define the gates of the circuit that computes the well-founded model. Each toss of the coins
therefore extends to one model at most, on cyclic programs too, and no loop formula is needed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from compile.logic.circuit import FALSE, TRUE, Circuit
from compile.logic.coins import Biases, Coin, Outcomes
from compile.logic.formulas import Formulas
from compile.program.ground import GroundProgram
from compile.program.structure import components


@dataclass(frozen=True)
class WeightedCnf:
    variable_count: int
    clauses: Sequence[tuple[int, ...]]
    weights: Mapping[int, Fraction]  # of a true variable; false weighs the rest. Other literals weigh 1.
    queries: Mapping[str, int]  # the variable that says that a query is true
    undefined: Mapping[str, int]  # and that it is undefined, for the queries that a negative cycle reaches


def weighted_cnf(program: GroundProgram) -> WeightedCnf:
    circuit, biases = Circuit(), Biases(program.choices)
    chances: dict[int, Fraction] = {}

    def toss(coin: Coin) -> int:
        chances[node := circuit.input()] = biases[coin]
        return node

    formulas = Formulas(program, circuit, Outcomes(circuit, toss, biases))
    for component in components(program, program.targets):
        formulas.define(component)
    required = [formulas.has_value(seen.atom, seen.value) for seen in program.evidence]
    true = {query.name: formulas.true[query.atom] for query in program.queries}
    undefined = {q.name: literal for q in program.queries if (literal := formulas.undefined(q.atom)) != FALSE}

    nodes = [TRUE, *circuit.cone([*required, *true.values(), *undefined.values()])]
    number = {sign * node: sign * index for index, node in enumerate(nodes, 1) for sign in (1, -1)}
    clauses: list[tuple[int, ...]] = [(number[literal],) for literal in dict.fromkeys([TRUE, *required])]
    for node in nodes:
        if node in circuit.gates:
            gate, left, right = (number[literal] for literal in (node, *circuit.gates[node]))
            clauses += [(-gate, left), (-gate, right), (gate, -left, -right)]

    @cache
    def variable(literal: int) -> int:
        """A positive literal, so that nobody has to mind a sign."""
        if literal > 0:
            return number[literal]
        nodes.append(literal)
        clauses.extend([(-len(nodes), number[literal]), (len(nodes), -number[literal])])
        return len(nodes)

    queries, unknown = ({name: variable(f) for name, f in named.items()} for named in (true, undefined))
    weights = {number[node]: chance for node, chance in chances.items() if node in number}
    return WeightedCnf(len(nodes), clauses, weights, queries, unknown)
