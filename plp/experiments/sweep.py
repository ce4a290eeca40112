"""A sweep, and the runs that it calls for."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeAlias

from compile.errors import InputError
from plp.experiments.families import FAMILIES
from plp.experiments.families.family import Axis, Task


@dataclass(frozen=True)
class BuiltIn:
    family: str


@dataclass(frozen=True)
class OwnProgram:
    """One file, which grows along the series' axis."""

    path: Path
    query: str | None


@dataclass(frozen=True)
class Generator:
    """A command that prints an input for each size and seed."""

    argv: tuple[str, ...]
    folder: Path
    suffix: str


@dataclass(frozen=True)
class Files:
    """Unrelated inputs. Their sizes are merely their positions, from 1."""

    paths: tuple[Path, ...]
    labels: tuple[str, ...]


Origin: TypeAlias = BuiltIn | OwnProgram | Generator | Files


@dataclass(frozen=True)
class Series:
    """Inputs of growing size, and how to measure them. It makes one plot."""

    name: str
    title: str
    unit: str
    origin: Origin
    identity: tuple[str, ...]  # the origin, with digests in place of paths
    axis: Axis
    sizes: tuple[int, ...]  # ascending
    contenders: tuple[tuple[str, ...], ...]  # solvers; the best of each group stands for the group
    seeds: tuple[int, ...]
    repeats: int
    timeout: float
    memory: int  # in bytes
    herbrand: bool
    domain: int | None
    semantics: str | None  # None leaves it to the program's dialect
    exact: bool
    options: tuple[str, ...] = ()  # further ones of `plp query`
    starts: tuple[int, ...] | None = None  # for each contender, if the sizes are searched and not all run
    task: Task = "query"
    is_headline: bool = False

    @property
    def solvers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(solver for group in self.contenders for solver in group))

    @property
    def grows(self) -> bool:
        return not isinstance(self.origin, Files)

    def is_bif(self, size: int) -> bool:
        match self.origin:
            case BuiltIn():
                return FAMILIES[self.origin.family].suffix == ".bif"
            case Generator():
                return self.origin.suffix == ".bif"
            case OwnProgram():
                return False
            case Files():
                return self.origin.paths[size - 1].suffix.lower() == ".bif"

    def label(self, size: int) -> str:
        return self.origin.labels[size - 1] if isinstance(self.origin, Files) else f"{size:,}"


class Key(NamedTuple):
    series: str
    size: int
    seed: int
    solver: str
    repeat: int  # from 1


class Run(NamedTuple):
    series: Series
    size: int
    seed: int
    solver: str
    repeat: int

    @property
    def key(self) -> Key:
        return Key(self.series.name, *self[1:])


@dataclass(frozen=True)
class Sweep:
    title: str
    series: tuple[Series, ...]

    def runs(self) -> Iterator[Run]:
        """All that there can be. The solvers take turns, so a machine that slows down slows them all."""
        for series in self.series:
            repeats = range(1, series.repeats + 1)
            for size, seed, repeat, solver in product(series.sizes, series.seeds, repeats, series.solvers):
                yield Run(series, size, seed, solver, repeat)

    def fixed_runs(self) -> Iterator[Run]:
        """Those that are made whatever the others give."""
        return (run for run in self.runs() if run.series.starts is None)

    @property
    def fingerprint(self) -> str:
        """Equal for sweeps that call for the same runs. Stored results hold it, so it must never change."""
        content = {
            s.name: [
                [s.identity, s.axis, s.sizes, sorted(s.solvers), sorted(s.seeds), s.repeats],
                [
                    s.timeout,
                    s.memory,
                    s.herbrand,
                    s.domain,
                    s.semantics or "well-founded",
                    s.exact,
                    *s.options,
                    *[s.task] * (s.task != "query"),
                ],
            ]
            for s in self.series
        }
        return digest(json.dumps(content, sort_keys=True).encode())


def digest(content: bytes) -> str:
    """Starts with a letter other than e, so that a spreadsheet never takes it for a number."""
    return "h" + hashlib.sha256(content).hexdigest()[:11]


def file_digest(path: Path) -> str:
    try:
        return digest(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
