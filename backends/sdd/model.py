"""An SDD as an arithmetic circuit, which needs the SDD library no more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from math import log2

import numpy as np

from backends.circuit.layers import ONE, ZERO
from backends.circuit.model import CircuitModel, Draft, Outputs
from backends.model import Request
from backends.sdd import encoding as encodings
from backends.sdd.diagram import Diagram, encoded
from backends.sdd.manager import forecast
from backends.sdd.stack import on_large_stack
from backends.sdd.tables import tables_of
from compile.monitor import Monitor
from compile.passes.one_hot import UNWEIGHTED, OneHot, one_hot

FEW_BITS = 16  # of a total choice: an SDD over the choices alone then stays small, whatever the width
MANY_RULES = 100


def circuit(request: Request, monitor: Monitor) -> CircuitModel:
    program = request.program
    many_valued = {choice for choice in program.used_choices if len(program.choices[choice].floats) > 2}
    binary = one_hot(program, many_valued)
    bits = sum(log2(len(program.choices[choice].floats)) for choice in program.used_choices)
    inline = len(program.rules) > MANY_RULES and bits <= FEW_BITS
    asked = encodings.Request(binary.program, request.observable, inline, tables_of(program))
    encoding = encoded(asked, monitor)
    if bits > FEW_BITS:
        forecast(encoding.decomposition, monitor)
    draft = Draft(len(program.choice_table.weights.values), len(request.observable))

    def export() -> Outputs:
        diagram = Diagram(asked, monitor, encoding)
        with monitor.stage("sdd: export"):
            return _Export(draft, binary, request.observable, encoding).outputs(diagram)

    if encoding.is_contradictory:
        nowhere = np.full(len(program.queries), ZERO)
        return draft.finish(Outputs(nowhere, None, nowhere, ZERO))
    model = draft.finish(on_large_stack(export, encoding.vtree.height))
    model.announce(request, monitor)
    return model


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
        joint = [diagram.worlds, *(diagram.manager.conjoin(diagram.worlds, f) for f in wanted)]
        roots = diagram.manager.graph(joint).circuit(np.array(list(self._leaves.values()), int), draft)
        whole, *parts = draft.products(roots, np.full(len(roots), self._constant)).tolist()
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

    def _shares(self, whole: int, literals: Iterable[int]) -> dict[int, int]:
        """The weight of the worlds that have each of these gates' literals."""
        shares = {literal: whole if literal in self._encoding.forced else ZERO for literal in literals}
        free = [literal for literal in shares if literal in self._leaves]
        leaves = np.array([self._leaves[literal] for literal in free], int)
        slopes = self._draft.derivatives(np.array([whole]), np.array([ONE]), leaves)
        return shares | dict(zip(free, self._draft.products(leaves, slopes).tolist(), strict=True))
