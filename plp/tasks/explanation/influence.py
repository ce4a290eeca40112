"""The derivative of an answer in each probability, where the outcome "no head" takes up the slack."""

from collections.abc import Hashable

import numpy as np

from backends import planner
from backends.model import Evaluation, Model, Request
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.choices import in_source_order
from compile.program.ground import NO_HEAD, GroundProgram
from plp.tasks.explanation.derivation import origin
from plp.tasks.labels import Labels
from plp.tasks.precision import DIGITS
from plp.tasks.preparing import own_row
from plp.tasks.results import Origin

CANCELLED = 1e-13  # a smaller difference, relative to its terms, is only their rounding
MAX_SHARED_RULES = 50


class Influences:
    """Small programs of one shape share a compiled model, since the answers from a table have few shapes."""

    def __init__(self, backend: str, exact: bool) -> None:
        self._backend, self._exact = backend, exact
        self._models: dict[Hashable, Model] = {}

    def of(self, program: GroundProgram, labels: Labels) -> tuple[dict[str, float], dict[str, Origin]]:
        """Each outcome's influence on the program's one query, the largest first, and where it is written."""
        model = self._model(simplify(program, keep_choices=True))
        gradient = model.gradient(*own_row(program), Evaluation(np.ones((1, 1)), np.zeros(1)))[0]
        slopes = program.choice_table.weights.with_values(gradient).tuples()
        places = {choice: place for place, choice in enumerate(in_source_order(program))}
        influence, origins = dict[str, float](), dict[str, Origin]()
        for rule in sorted(program.rules, key=lambda rule: places.get(rule.choice or 0, 0)):
            for index, head in enumerate(rule.heads):
                if rule.choice is not None and head != NO_HEAD:
                    label, chances = labels.outcome(rule, index), program.choices[rule.choice].probabilities
                    influence[label] = _difference(slopes[rule.choice][index], slopes[rule.choice][-1])
                    origins[label] = origin(rule, chances[index], self._exact)
        return dict(sorted(influence.items(), key=lambda item: -abs(item[1]))), origins

    def _model(self, program: GroundProgram) -> Model:
        request = Request(program, varying=True)
        if len(program.rules) > MAX_SHARED_RULES:
            return planner.build(request, Monitor(), self._backend)
        shape = (
            tuple((rule.heads, rule.body, rule.choice) for rule in program.rules),
            tuple(len(chances.floats) for chances in program.choices),
            tuple((seen.atom, seen.value) for seen in program.evidence),
            program.queries[0].atom,
        )
        if shape not in self._models:
            self._models[shape] = planner.build(request, Monitor(), self._backend)
        return self._models[shape]


def _difference(own: float, rest: float) -> float:
    is_noise = abs(own - rest) <= CANCELLED * max(abs(own), abs(rest))
    return 0.0 if is_noise else float(f"{own - rest:.{DIGITS}g}")
