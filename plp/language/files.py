"""The files that a program reads. Every directive that names one finds it here."""

import os
from collections.abc import Sequence
from pathlib import Path

from compile.errors import InputError
from compile.files import read_text
from compile.source import Location, Source


class Network(Source):
    """The program of a Bayesian network. Its queries, for every marginal, give way to any others."""


def is_network(path: Path) -> bool:
    return path.suffix.lower() == ".bif"


class Files:
    """With a `root`, a name is relative to that folder at first, and none may lead out of it."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._sources: dict[str, Source] = {}
        self._folders: dict[Source, Path] = {}

    def find(self, name: str, asked_at: Location, suffixes: Sequence[str] = ()) -> Path:
        """The file of this name beside the source that asks for it, perhaps with one of these suffixes."""
        if "\0" in name:
            raise InputError("a file's name cannot hold the null character", asked_at)
        folder = self._folders.get(asked_at.source, self._root or Path())
        candidates = (self._allowed(folder / f"{name}{suffix}", asked_at) for suffix in ("", *suffixes))
        return next(filter(os.path.isfile, candidates), folder / name)

    def read(self, path: Path, asked_at: Location | None = None) -> Source:
        """The same object for each name of one file, which is read only once, since it may be a pipe."""
        key = os.path.realpath(path)
        if key not in self._sources:
            self._sources[key] = source = _source(path, asked_at)
            self._folders[source] = path.parent
        return self._sources[key]

    def _allowed(self, path: Path, asked_at: Location) -> Path:
        """The refusal is the same whether or not the file exists, so it tells nothing of what is outside."""
        if self._root is None or Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self._root)):
            return path
        raise InputError(
            "this file is outside the folder that a program given as text may read\n"
            "Pass plp.parse a folder that holds it, as in folder='..', or read the program with plp.load.",
            asked_at,
        )


def _source(path: Path, asked_at: Location | None) -> Source:
    if not is_network(path):
        return Source(str(path), read_text(path, asked_at))
    from plp.language.networks.importing import network_as_program

    return Network(f"{path} (as a program)", network_as_program(path))
