"""What a built-in family is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Literal, TypeAlias

# Cozman and Mauá's three sources of complexity. They call growth of the program "inferential".
Axis: TypeAlias = Literal["program", "query", "domain"]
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

    def text(self, size: int, seed: int) -> str:
        return "".join(f"{line}\n" for line in self.lines(size, Random(seed)))
