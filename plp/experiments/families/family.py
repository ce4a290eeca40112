"""What a built-in family is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Literal, TypeAlias

# Cozman and Mauá's three sources of complexity. They call growth of the program "inferential".
Axis: TypeAlias = Literal["program", "query", "domain"]
Task: TypeAlias = Literal["query", "mpe", "map"]  # the command
Lines: TypeAlias = Iterator[str]


@dataclass(frozen=True)
class Family:
    """Inputs of one kind, one for each size and seed. On the domain axis, the size is also `--domain`."""

    name: str
    lines: Callable[[int, Random], Lines]
    title: str
    unit: str  # what the size counts
    sizes: tuple[int, ...]  # for a sweep that names none
    smallest: int
    largest: int  # beyond it, the text alone would take too long to write
    axis: Axis = "program"
    herbrand: bool = False
    portable: bool = False  # ProbLog reads it as it stands
    suffix: Literal[".plp", ".bif"] = ".plp"
    task: Task = "query"

    def text(self, size: int, seed: int) -> str:
        return "".join(f"{line}\n" for line in self.lines(size, Random(seed)))


def round_sizes(first: int, last: int) -> tuple[int, ...]:
    """The two ends, and between them 1, 2, 3 and 5 times each power of ten. No step more than doubles."""
    between = (digit * 10**power for power in range(len(str(last))) for digit in (1, 2, 3, 5))
    return tuple(sorted({first, last, *(size for size in between if first < size < last)}))


def percent(low: int, high: int, rng: Random) -> str:
    """A random probability of two digits."""
    return f"0.{rng.randint(low, high):02}"
