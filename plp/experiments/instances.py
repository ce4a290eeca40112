"""The input of one run, as files."""

import sys
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from compile.errors import InputError
from plp.experiments.families import FAMILIES
from plp.experiments.peers.driver import why_stopped
from plp.experiments.sweep import BuiltIn, Files, Generator, OwnProgram, Run, digest, file_digest
from plp.grounding.options import GroundingOptions
from plp.runtime.process import run_limited

GENERATOR_TIMEOUT = 600  # seconds, apart from the run's own
GENERATOR_MEMORY = 4 * 2**30


@dataclass(frozen=True)
class Instance:
    paths: tuple[Path, ...]
    options: GroundingOptions
    portable: bool  # ProbLog reads it as it stands

    @property
    def digest(self) -> str:
        return digest(b"".join(path.read_bytes() for path in self.paths))


def prepare(run: Run, scratch: Path, cancel: Event | None) -> Instance:
    series = run.series
    options = GroundingOptions(series.herbrand, run.size if series.axis == "domain" else series.domain)

    def written(text: str, suffix: str = ".plp") -> Path:
        path = scratch / f"input{suffix}"
        path.write_text(text, encoding="utf-8")
        return path

    match series.origin:
        case BuiltIn(name):
            family = FAMILIES[name]
            path = written(family.text(run.size, run.seed), family.suffix)
            return Instance((path,), options, family.portable and not options.over_constants)
        case OwnProgram(path, query):
            return Instance((_unchanged(path, run), written(_additions(run, query))), options, False)
        case Generator() as generator:
            return Instance((written(_generate(generator, run, cancel), generator.suffix),), options, False)
        case Files(paths):
            return Instance((_unchanged(paths[run.size - 1], run),), options, False)


def _unchanged(path: Path, run: Run) -> Path:
    """The file may have been edited since the sweep began, and a worker may have another at its path."""
    if file_digest(path) not in run.series.identity:
        raise InputError(f"{path} is not as it was when the sweep began")
    return path


def _additions(run: Run, query: str | None) -> str:
    """What makes the user's program grow. On the domain axis, that is an option alone."""
    if query and run.series.axis == "query":
        query = ", ".join(f"({query.replace('{i}', str(i))})" for i in range(1, run.size + 1))
    asked = f"query(({query})).\n" if query else ""
    return f"size({run.size}).\n{asked}" if run.series.axis == "program" else asked


def _generate(generator: Generator, run: Run, cancel: Event | None) -> str:
    argv = [
        word.replace("{size}", str(run.size))
        .replace("{seed}", str(run.seed))
        .replace("{python}", sys.executable)
        for word in generator.argv
    ]
    try:
        done = run_limited(argv, GENERATOR_TIMEOUT, GENERATOR_MEMORY, folder=generator.folder, cancel=cancel)
    except OSError as error:
        raise InputError(f"cannot run the generator {argv[0]}: {error.strerror}") from None
    if done.status != "ok":
        raise InputError(f"the generator of {run.series.name} failed at size {run.size}: {why_stopped(done)}")
    return done.stdout
