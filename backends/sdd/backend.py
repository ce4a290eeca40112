"""The `sdd` backend: the general method. It races a few vtrees, and turns the winner's SDD into a circuit."""

from dataclasses import replace
from functools import partial
from math import log

import numpy as np

from backends.circuit.model import CircuitModel
from backends.circuit.worlds import CircuitWorlds, best_world
from backends.model import UNMADE, Floats, Model, Optimum, Relaxed, Request
from backends.numbers import Logarithms
from backends.race import Entry, race
from backends.sdd import functions, model
from backends.sdd.manager import DECOMPOSED
from compile.monitor import Monitor
from compile.passes.maximising import HOLDS, stages_of, with_guesses
from compile.program.ragged import Ints

LITERAL_SECONDS = 1e-4  # to encode a program, and decompose that
# Where the other vtrees do not win, a rival method mostly does. Without one, this vtree is the likeliest.
PACE_WITH_RIVALS, PACE_ALONE = 4.0, 0.25
LEAST_SECONDS = 2e-5  # for a literal, in all the ways together
GUESSING_SECONDS = 1e-5  # for a literal, to add the guesses and rank the choices
NODE_SECONDS, CHUNK_VALUES = 1e-7, 1 << 22  # for a row of bounds, and nodes times rows


def build(request: Request, monitor: Monitor) -> Model:
    circuit = _circuit(request, monitor)
    return CircuitWorlds.of(circuit, request.program.choice_table) if request.sampled else circuit


def maximise(request: Request, monitor: Monitor) -> Optimum:
    """With the maximised variables on top, one pass of maxima and sums finds their best values."""
    if request.maximised == "choices":
        return best_world(request, _circuit, monitor)
    guessed = _Guessed(request, monitor, on_top=True)
    with monitor.stage("sdd: maximise"):
        return guessed.best()


def relax(request: Request, monitor: Monitor) -> Relaxed:
    return _Guessed(request, monitor, on_top=False)


class _Guessed:
    """The evidence's diagram, with a choice for each query. Only with those `on_top` is it exact."""

    def __init__(self, request: Request, monitor: Monitor, on_top: bool) -> None:
        monitor.spend(GUESSING_SECONDS * request.program.literal_count)
        program, self._choices = with_guesses(request.program)
        stages = stages_of(program, self._choices) if on_top else None
        ways, self._table = functions.entries(replace(request, program=program), stages), program.choice_table
        self._circuit = CircuitWorlds.of(race(ways, monitor, "sdd")[1], self._table)
        self._refund = (len(program.choices) - len(request.program.choices)) * log(2)  # for the even guesses
        self.seconds = NODE_SECONDS * self._circuit.size

    def best(self) -> Optimum:
        is_maximised = np.isin(np.arange(len(self._table)), self._choices)
        value, outcomes, *_ = self._circuit.best(self._table, is_maximised, is_maximised)
        return Optimum(value + self._refund, (outcomes[self._choices] == HOLDS).astype(int))

    def __call__(self, values: Ints) -> Floats:
        outcomes, step = np.where(values < 0, UNMADE, 1 - values), 1 + CHUNK_VALUES // self._circuit.size
        with (numbers := Logarithms()).guarded():
            bound = partial(self._circuit.bounds, numbers.weights(self._table), self._choices)
            chunks = [bound(outcomes[start : start + step]) for start in range(0, len(values), step)]
        return np.concatenate(chunks) + self._refund


def _circuit(request: Request, monitor: Monitor) -> CircuitModel:
    pace = PACE_WITH_RIVALS if request.has_rivals else PACE_ALONE
    start = LITERAL_SECONDS * request.program.literal_count * pace / PACE_WITH_RIVALS
    decomposed = Entry(DECOMPOSED, partial(model.circuit, request), start, pace)
    ways = [decomposed, *functions.entries(request)]
    monitor.spend(0, ahead=LEAST_SECONDS * request.program.literal_count)
    return race(ways, monitor, "sdd")[1]
