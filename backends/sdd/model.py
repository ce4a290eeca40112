"""An SDD as an arithmetic circuit, which needs the SDD library no more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from backends.circuit.layers import ONE, ZERO
from backends.circuit.model import Draft, Outputs
from backends.circuit.worlds import CircuitWorlds
from backends.model import Model, Request
from backends.sdd import encoding as encodings
from backends.sdd.diagram import Diagram, encoded
from backends.sdd.manager import Sdd, nodes_below
from backends.sdd.stack import on_large_stack
from backends.sdd.tables import tables_of
from compile.monitor import Monitor
from compile.passes.one_hot import UNWEIGHTED, OneHot, one_hot
from compile.program.ground import GroundProgram


def build(request: Request, budget: float | None, inline: bool, monitor: Monitor) -> Model:
    program = request.program
    guarded = _guarded_choices(program) if request.worlds else set()
    many_valued = {choice for choice in program.used_choices if len(program.choices[choice].floats) > 2}
    binary = one_hot(program, guarded | many_valued, unmade=request.worlds)
    asked = encodings.Request(
        binary.program, False, request.observable, False, budget, inline, tables_of(program)
    )
    encoding = encoded(asked, monitor)
    draft = Draft(len(program.choice_table.weights.values), len(request.observable))

    def export() -> Outputs:
        diagram = Diagram(asked, monitor, encoding)
        with monitor.stage("sdd: export"):
            return _Export(draft, binary, request.observable, encoding).outputs(diagram)

    if encoding.is_contradictory:
        nowhere = np.full(len(program.queries), ZERO)
        model = draft.finish(Outputs(nowhere, None, nowhere, ZERO))
    else:
        model = draft.finish(on_large_stack(export, encoding.vtree.height))
    if not request.worlds:
        return model
    free = np.isin(np.arange(len(program.choices)), list(set(program.used_choices) - guarded))
    return CircuitWorlds.of(model, program.choice_table.weights.offsets, free)


def _guarded_choices(program: GroundProgram) -> set[int]:
    """Those that are made only where some body holds."""
    return set(program.used_choices).difference(rule.choice for rule in program.rules if not rule.body)


class _Export:
    """Literals are those of the encoding's and-gate circuit."""

    def __init__(
        self, draft: Draft, binary: OneHot, observable: Sequence[int], encoding: encodings.Encoding
    ) -> None:
        self._draft, self._encoding = draft, encoding
        self._queries = [query.atom for query in binary.program.queries]
        factors: dict[int, list[int]] = defaultdict(list)
        starts = binary.program.choice_table.weights.offsets.tolist()
        for (choice, _), coin in encoding.coins.items():
            for literal, column in zip(
                (coin, -coin), binary.columns[starts[choice] : starts[choice] + 2], strict=True
            ):
                factors[literal] += [] if column == UNWEIGHTED else [draft.weights[column]]
        for atom, (allows_false, allows_true) in zip(observable, draft.allows.tolist(), strict=True):
            true, possible = encoding.watches.get(atom) or encoding.named[atom][:2]
            factors[-true].append(allows_false)
            factors[possible].append(allows_true)
        literals = [sign * node for node in encoding.variables for sign in (1, -1)]
        self._leaves = dict(zip(literals, self._products([factors[x] for x in literals]), strict=True))
        self._constant = draft.product(np.array([f for x in encoding.forced for f in factors[x]], int))

    def outputs(self, diagram: Diagram) -> Outputs:
        draft, named, formulas = self._draft, self._encoding.readable, diagram.formulas
        inlined = [atom for atom in dict.fromkeys(self._queries) if atom not in named]
        wanted = [f for atom in inlined for f in (formulas.true[atom], formulas.undefined(atom))]
        roots = self._nodes([diagram.worlds, *(diagram.manager.conjoin(diagram.worlds, f) for f in wanted)])
        whole, *parts = draft.products(np.array(roots), np.full(len(roots), self._constant)).tolist()
        found = dict(zip(inlined, zip(parts[::2], parts[1::2], strict=True), strict=True))
        shares = self._shares(whole, (x for atom in self._queries if atom in named for x in named[atom][::2]))
        pairs = [found.get(atom) or [shares[x] for x in named[atom][::2]] for atom in self._queries]
        true, undefined = np.array(pairs, int).reshape(-1, 2).T
        return Outputs(true, undefined, np.full(len(true), whole), whole)

    def _products(self, factors: list[list[int]]) -> list[int]:
        """A new node for each, so that it has a derivative of its own."""
        height = max([2, *map(len, factors)])
        padded = np.array([[*some, *[ONE] * (height - len(some))] for some in factors], int).reshape(
            -1, height
        )
        return list(reduce(self._draft.products, padded.T).tolist())

    def _nodes(self, formulas: Sequence[Sdd]) -> list[int]:
        """Add the formulas to the circuit, with the decisions of equal height in one layer."""
        leaves = {self._encoding.number(literal): node for literal, node in self._leaves.items()}
        nodes, heights = dict[int, int](), dict[int, int]()
        layers: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(dict)
        for number, literal, elements in nodes_below([f for f in formulas if not f.is_false()]):
            heights[number] = max((1 + heights[child] for pair in elements for child in pair), default=0)
            if elements:
                layers[heights[number]][number] = elements
            else:
                nodes[number] = leaves[literal] if literal else ONE
        for _, layer in sorted(layers.items()):
            left, right = np.array([(nodes[p], nodes[s]) for pairs in layer.values() for p, s in pairs]).T
            starts = np.cumsum([0, *map(len, layer.values())])[:-1]
            nodes.update(zip(layer, self._draft.layer(starts, left, right).tolist(), strict=True))
        return [ZERO if formula.is_false() else nodes[formula.id] for formula in formulas]

    def _shares(self, whole: int, literals: Iterable[int]) -> dict[int, int]:
        """The weight of the worlds that have each of these gates' literals."""
        shares = {literal: whole if literal in self._encoding.forced else ZERO for literal in literals}
        free = [literal for literal in shares if literal in self._leaves]
        leaves = np.array([self._leaves[literal] for literal in free], int)
        slopes = self._draft.derivatives(np.array([whole]), np.array([ONE]), leaves)
        return shares | dict(zip(free, self._draft.products(leaves, slopes).tolist(), strict=True))
