"""A sweep from its description: a TOML file, options, or both."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from compile.errors import InputError, LimitError
from compile.files import read_text
from compile.source import Source
from plp.experiments.origins import Described, describe
from plp.experiments.settings import SERIES, SHARED, SWEEP, Settings, Table, unknown
from plp.experiments.solvers import CONTENDERS, peer_of
from plp.experiments.sweep import Files, Series, Sweep
from plp.runtime.limits import parse_size

DEFAULT_TIMEOUT = 20  # seconds
DEFAULT_MEMORY = "4G"
MAX_RUNS = 100_000


def read_sweep(path: Path, options: Mapping[str, Any] | None = None) -> Sweep:
    """The sweep of a TOML file. `options` replace the settings of every series."""
    source = Source(str(path), read_text(path))
    try:
        top = Table(tomllib.loads(source.text), source).checked(SWEEP)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    if "series" not in top.values:
        raise InputError(
            f'{path} has no series\nAdd a [[series]] table, with a line such as family = "grid".'
        )
    starts = (match.start() for match in re.finditer(r"^\[\[series\]\]", source.text, re.MULTILINE))
    tables = [Table(values, source, next(starts, 0)) for values in top.values["series"]]
    return _sweep(top.values.get("title", path.stem), top, tables, options or {}, path.parent)


def quick_sweep(series: Sequence[Mapping[str, Any]], options: Mapping[str, Any]) -> Sweep:
    """The sweep of a file that had these series, and stood in the working directory."""
    return _sweep("Experiment", Table({}), [Table(values) for values in series], options, Path())


def _sweep(
    title: str, top: Table, tables: Sequence[Table], options: Mapping[str, Any], folder: Path
) -> Sweep:
    overrides = Table(options).checked(SHARED)
    named: dict[str, Series] = {}
    for table in tables:
        series = _series(Settings(overrides, table.checked(SERIES), top), folder)
        # The names become file names, and some file systems ignore case.
        if named.setdefault(series.name.lower(), series) is not series:
            raise table.error("name", f"two series are named {series.name}\nGive one a name of its own.")
    runs = sum(len(s.sizes) * len(s.seeds) * len(s.solvers) * s.repeats for s in named.values())
    if runs > MAX_RUNS:
        raise LimitError(f"the sweep has {runs:,} runs, and the limit is {MAX_RUNS:,}")
    return Sweep(title, tuple(named.values()))


def _series(settings: Settings, folder: Path) -> Series:
    described = describe(settings, folder)
    if described.axis == "domain" and settings.get("domain") is not None:
        raise settings.error("domain", "on the domain axis, the sizes give the domain")
    for key in ("semantics", "inconsistent") if settings.get("task", described.task) != "query" else ():
        if settings.get(key):
            raise settings.error(key, f"{key} goes only with the task query")
    if not (memory := parse_size(settings.get("memory", DEFAULT_MEMORY))):
        raise settings.error("memory", f"memory must be {SHARED['memory'].expected}")
    return Series(
        name=settings.get("name", described.name),
        title=settings.get("title", described.title),
        unit=settings.get("unit", described.unit),
        origin=described.origin,
        identity=described.identity,
        axis=described.axis,
        sizes=described.sizes,
        contenders=_contenders(settings, described),
        seeds=tuple(dict.fromkeys(settings.get("seeds", [0]))),
        repeats=settings.get("repeats", 1),
        timeout=float(settings.get("timeout", DEFAULT_TIMEOUT)),
        memory=memory,
        herbrand=described.herbrand or settings.get("herbrand", False),
        domain=settings.get("domain"),
        semantics=settings.get("semantics"),
        exact=settings.get("exact", False),
        options=tuple(f"--{k}={v}" for k in ("dialect", "inconsistent") if (v := settings.get(k))),
        starts=_starts(settings, described),
        task=settings.get("task", described.task),
        is_headline=settings.get("headline", False),
    )


def _solver_names(settings: Settings) -> list[str]:
    return list(dict.fromkeys(settings.get("solvers", ["auto"])))


def _starts(settings: Settings, described: Described) -> tuple[int, ...] | None:
    start, names = settings.get("start"), _solver_names(settings)
    if start is None or isinstance(described.origin, Files):
        if "start" in settings.own.values:
            raise settings.error("start", "files have no sizes to search among")
        return None
    if isinstance(start, int):
        return (start,) * len(names)
    for name in start.keys() - CONTENDERS.keys():
        raise settings.error("start", unknown("solver", name, CONTENDERS))
    return tuple(start.get(name, described.sizes[0]) for name in names)


def _contenders(settings: Settings, described: Described) -> tuple[tuple[str, ...], ...]:
    names = _solver_names(settings)
    for name in names:
        if name not in CONTENDERS:
            raise settings.error("solvers", unknown("solver", name, CONTENDERS))
        if not (peer := peer_of(name)):
            continue
        if (task := settings.get("task", described.task)) not in peer.tasks:
            raise settings.error("solvers", f"{name} is not compared on the task {task}")
        if settings.get("semantics") in ("credal", "maxent"):
            raise settings.error("solvers", f"{name} has no {settings.get('semantics')} semantics")
        if settings.get("dialect") == "asp":
            raise settings.error("solvers", f"{name} does not read the asp dialect")
    return tuple(CONTENDERS[name] for name in names)
