"""How the parameters are to be fitted."""

from dataclasses import dataclass

from backends.planner import METHODS

BACKENDS = ("auto", *METHODS)


@dataclass(frozen=True)
class LearningOptions:
    seed: int = 0
    restarts: int | None = None  # further fits, from random starts; None for a few if they are cheap
    prior: float = 0.0  # a pseudo-count for every outcome
    max_iterations: int = 1_000  # for each start
    tolerance: float = 1e-10  # on the gain of three steps, as a share of the log-likelihood
    backend: str = "auto"
