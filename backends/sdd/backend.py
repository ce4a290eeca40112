"""The `sdd` backend: the general method. It races a few vtrees, and turns the winner's SDD into a circuit."""

from dataclasses import replace
from functools import partial
from math import log

import numpy as np

from backends.circuit.model import CircuitModel
from backends.circuit.worlds import CircuitWorlds, best_world
from backends.model import Model, Optimum, Request
from backends.race import Entry, race
from backends.sdd import functions, model
from backends.sdd.manager import DECOMPOSED
from compile.monitor import Monitor
from compile.passes.maximising import HOLDS, stages_of, with_guesses

LITERAL_SECONDS = 1e-4  # to encode a program, and decompose that
PACE = 4.0  # where the other vtrees do not win, another method mostly does
LEAST_SECONDS = 2e-5  # for a literal, in all the ways together


def build(request: Request, monitor: Monitor) -> Model:
    circuit = _circuit(request, monitor)
    return CircuitWorlds.of(circuit, request.program.choice_table) if request.sampled else circuit


def maximise(request: Request, monitor: Monitor) -> Optimum:
    """With the maximised variables on top, one pass of maxima and sums finds their best values."""
    if request.maximised == "choices":
        return best_world(
            request, lambda own: CircuitWorlds.of(_circuit(own, monitor), own.program.choice_table)
        )
    monitor.spend(functions.LITERAL_SECONDS * request.program.literal_count)
    program, choices = with_guesses(request.program)
    ways = functions.entries(replace(request, program=program), stages_of(program, choices))
    circuit = CircuitWorlds.of(race(ways, monitor, "sdd")[1], program.choice_table)
    is_maximised = np.isin(np.arange(len(program.choices)), choices)
    with monitor.stage("sdd: maximise"):
        value, outcomes, _ = circuit.best(program.choice_table, is_maximised, is_maximised)
    guesses = len(program.choices) - len(request.program.choices)  # each of which has halved the value
    return Optimum(value + guesses * log(2), (outcomes[choices] == HOLDS).astype(int))


def _circuit(request: Request, monitor: Monitor) -> CircuitModel:
    decomposed = Entry(
        DECOMPOSED, partial(model.circuit, request), LITERAL_SECONDS * request.program.literal_count, PACE
    )
    ways = [decomposed, *functions.entries(request)]
    monitor.spend(0, ahead=LEAST_SECONDS * request.program.literal_count)
    return race(ways, monitor, "sdd")[1]
