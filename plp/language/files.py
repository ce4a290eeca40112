"""The files that a program reads. Every directive that names one finds it here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from compile.errors import InputError
from compile.files import read_text
from compile.source import Location, Source
from plp.language.networks import EVIDENCE, evidence_beside, is_network


@dataclass(frozen=True, eq=False)
class Network(Source):
    """The program of a network. Its queries, for every marginal, give way to any others."""

    literals: Mapping[str, Mapping[str, str]] = field(repr=False)  # for each variable and each of its states


class Files:
    """With a `root`, a name is relative to that folder at first, and none may lead out of it."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._sources: dict[str, Source] = {}
        self._paths: dict[Source, Path] = {}

    def find(self, name: str, asked_at: Location, suffixes: Sequence[str] = ()) -> Path:
        """The file of this name beside the source that asks for it, perhaps with one of these suffixes."""
        if "\0" in name:
            raise InputError("a file's name cannot hold the null character", asked_at)
        folder = (
            self._paths[asked_at.source].parent if asked_at.source in self._paths else self._root or Path()
        )
        candidates = (self._allowed(folder / f"{name}{suffix}", asked_at) for suffix in ("", *suffixes))
        return next(filter(os.path.isfile, candidates), folder / name)

    def read(self, path: Path, asked_at: Location | None = None) -> Source:
        """The same object for each name of one file, which is read only once, since it may be a pipe."""
        key = os.path.realpath(path)
        if key not in self._sources:
            self._sources[key] = source = _source(path, asked_at)
            self._paths[source] = path
        return self._sources[key]

    def implied_evidence(self) -> list[Path]:
        """The evidence files beside the UAI networks that have been read, unless one has been named."""
        paths = self._paths.values()
        if any(path.suffix.lower() == EVIDENCE for path in paths):
            return []
        return [self._allowed(found, None) for path in paths if (found := evidence_beside(path))]

    def _allowed(self, path: Path, asked_at: Location | None) -> Path:
        """The refusal is the same whether or not the file exists, so it tells nothing of what is outside."""
        if self._root is None or Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self._root)):
            return path
        raise InputError(
            "this file is outside the folder that a program given as text may read\n"
            "Pass plp.parse a folder that holds it, as in folder='..', or read the program with plp.load.",
            asked_at,
        )


def _source(path: Path, asked_at: Location | None) -> Source:
    if not is_network(path) and path.suffix.lower() != EVIDENCE:
        return Source(str(path), read_text(path, asked_at))
    from plp.language.networks.importing import evidence_text, program_text, read_network
    from plp.language.networks.vocabulary import vocabulary

    name = f"{path} (as a program)"
    if not is_network(path):
        return Source(name, evidence_text(path))
    network = read_network(path)
    return Network(name, program_text(network), vocabulary(network))
