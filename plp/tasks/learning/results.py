"""What learning takes and returns."""

from dataclasses import dataclass, field

from compile.errors import InputError
from plp.language.program import Program

OBJECTIVES = ("joint", "marginal", "local")


@dataclass(frozen=True)
class LearningOptions:
    """The options of `plp learn`: how to read the examples, and how to fit them."""

    count: str | None = None  # the heading of the column that says how often each row was seen
    target: str | None = None  # such as `friend(who,whom)`, of which each row observes one instance
    label: str | None = None  # the heading of that instance's truth value
    closed_world: bool = False  # the target's other instances are false
    objective: str = "joint"
    seed: int = 0
    restarts: int | None = None  # further fits, from random starts; None for a few if they are cheap
    prior: float = 0.0  # a pseudo-count for every outcome
    max_iterations: int = 1_000  # for each start
    tolerance: float = 1e-10  # on the gain of three steps, as a share of the log-likelihood
    backend: str = "auto"

    def __post_init__(self) -> None:
        if self.target is None and (self.label is not None or self.closed_world):
            raise InputError("--label and --closed-world need a --target, such as 'friend(who,whom)'")
        if self.target is not None and self.count is not None:
            raise InputError("the rows of a --target are one world, so they have no --count")


@dataclass(frozen=True)
class LearnedParameter:
    """The probability of one head of a clause, on its `line`.

    The clause's choice is expected to have borne on the examples `trials` times, and to have picked this
    head `count` times. If it is not `informed`, the data do not determine it, and it has its start.
    `where` has the values of the label's variables that the head does not show, as in "T=sport".
    """

    head: str
    line: int
    probability: float
    count: float
    trials: float
    informed: bool
    where: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return f"{self.head} where {self.where}" if self.where else self.head


@dataclass(frozen=True)
class Learned:
    """The outcome of `plp.learn`.

    `log_likelihood` is the natural logarithm of the probability of all the examples, or under another
    `objective` than "joint", of its approximation. `parameters` are in the program's order. `program` has the
    learned numbers in place of its labels `t(...)`, and so has `text`, which keeps the comments and the
    layout of the sources that had such labels. For a Bayesian network, `text` is a BIF file.
    """

    log_likelihood: float
    iterations: int
    converged: bool
    parameters: tuple[LearnedParameter, ...]
    program: Program = field(repr=False, compare=False)
    sources: tuple[tuple[str, str], ...] = field(repr=False, compare=False)  # the name and new text of each
    objective: str = "joint"

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.sources)
