"""What learning returns."""

from dataclasses import dataclass, field

from plp.language.program import Program


@dataclass(frozen=True)
class LearnedParameter:
    """The probability of one head of a clause, on its `line`.

    The clause's choice is expected to have borne on the examples `trials` times, and to have picked this
    head `count` times. If it is not `informed`, no example bears on it, and it has kept its start.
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

    `log_likelihood` is the natural logarithm of the probability of all the examples. `parameters` are in
    the program's order. `program` has the learned numbers in place of its labels `t(...)`, and so has
    `text`, which keeps the comments and the layout of the sources that had such labels.
    """

    log_likelihood: float
    iterations: int
    converged: bool
    parameters: tuple[LearnedParameter, ...]
    program: Program = field(repr=False, compare=False)
    sources: tuple[tuple[str, str], ...] = field(repr=False, compare=False)  # the name and new text of each

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.sources)
