"""Worlds as rows of outcomes, one for each choice: drawn without regard to evidence, and evaluated."""

from collections.abc import Sequence

import numpy as np

from backends.sample.bits import Flags, pack, unpack
from backends.sample.worlds import Worlds
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints


def draw_outcomes(program: GroundProgram, count: int, random: np.random.Generator) -> Ints:
    """The index of each choice's outcome, where the rest comes last, in so many worlds."""
    weights = program.choice_table.weights
    outcomes = np.empty((len(weights), count), np.int32)
    for length in np.unique(weights.lengths).tolist():
        choices = np.flatnonzero(weights.lengths == length)
        edges = weights.take(choices).values.reshape(-1, length).cumsum(axis=1)
        edges /= edges[:, -1:]  # so that rounding leaves no room for an outcome of probability 0
        uniform, passed = random.random((len(choices), count)), np.zeros((len(choices), count), np.int32)
        for edge in edges.T[:-1]:
            passed += uniform >= edge[:, None]
        outcomes[choices] = passed
    return outcomes.T


def truth_table(program: GroundProgram, outcomes: Ints, atoms: Sequence[int]) -> Flags:
    """Whether each of the atoms is true, in each world."""
    size, by_choice = len(outcomes), np.ascontiguousarray(outcomes.T)
    true = Worlds(program, size, lambda choice, index: pack(by_choice[choice] == index)).solve(atoms)
    return np.array([unpack(true[atom], size) for atom in atoms], bool).reshape(len(atoms), size).T
