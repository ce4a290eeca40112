"""Where a series gets its inputs: a built-in family, a program, a generator or a list of files."""

import glob
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from compile.errors import PlpError
from plp.experiments.families import FAMILIES
from plp.experiments.families.family import Axis, Task, round_sizes
from plp.experiments.settings import Settings, Span, unknown
from plp.experiments.sweep import BuiltIn, Files, Generator, Origin, OwnProgram, digest, file_digest
from plp.language.asking import with_queries
from plp.language.asp.program import AnswerSetProgram
from plp.language.loader import load_files
from plp.language.program import Program
from plp.language.terms import indicator, subterms
from plp.tasks.marginals import require_query

SIZE = ("size", 1)
MOST_CONJUNCTS = 10**6
UNITS = {"program": "size", "query": "conjuncts in the query", "domain": "constants"}


class Described(NamedTuple):
    """An origin, and what it implies for its series."""

    origin: Origin
    identity: tuple[str, ...]
    name: str
    title: str
    unit: str
    axis: Axis
    sizes: tuple[int, ...]
    herbrand: bool = False
    task: Task = "query"


def describe(settings: Settings, folder: Path) -> Described:
    """Paths are relative to `folder`."""
    given = [key for key in _KINDS if key in settings.own.values]
    if len(given) != 1:
        raise settings.error(given[-1] if given else "", f"a series needs exactly one of {', '.join(_KINDS)}")
    for key, kinds in _ONLY_WITH.items():
        if key in settings.own.values and given[0] not in kinds:
            raise settings.error(key, f"{key} goes with {' or '.join(kinds)}, not with {given[0]}")
    return _KINDS[given[0]](settings, folder)


def _family(settings: Settings, _: Path) -> Described:
    name = settings.get("family")
    if name not in FAMILIES:
        raise settings.error("family", unknown("family", name, FAMILIES))
    family = FAMILIES[name]
    if settings.get("axis", family.axis) != family.axis:
        others = ", ".join(f.name for f in FAMILIES.values() if f.axis == settings.get("axis"))
        raise settings.error("axis", f"{name} grows along the {family.axis} axis\nTry one of {others}.")
    sizes = _sizes(settings, family.sizes)
    if sizes[0] < family.smallest or sizes[-1] > family.largest:
        raise settings.error("sizes", f"{name} takes sizes from {family.smallest:,} to {family.largest:,}")
    about = name, family.title, family.unit, family.axis, sizes
    return Described(BuiltIn(name), ("family", name), *about, family.herbrand, family.task)


def _program(settings: Settings, folder: Path) -> Described:
    path, axis, query = folder / settings.get("program"), settings.get("axis"), settings.get("query")
    if axis is None:
        raise settings.error("program", "a program needs an axis: program, query or domain")
    if axis == "query" and "{i}" not in (query or ""):
        raise settings.error("query", "the query axis needs a query that holds {i}, such as calls(p{i})")
    if axis == "query" and _sizes(settings)[-1] > MOST_CONJUNCTS:
        raise settings.error("sizes", f"a query may have at most {MOST_CONJUNCTS:,} conjuncts")
    if not path.is_file():
        raise settings.error("program", f"there is no file {path}")
    program = load_files([path], settings.get("dialect"))
    query = query and query.rstrip().removesuffix(".")
    require_query(with_queries(program, [query.replace("{i}", "1")] if query else []))
    if axis == "program" and (SIZE in program.predicates or not _mentions_size(program)):
        message = f"on the program axis, {path.name} must read the fact size(N), and not define it"
        raise settings.error("program", message)
    identity = "program", *_program_digests(path, program), query or ""
    about = _as_name(path.stem), path.name, UNITS[axis], axis, _sizes(settings)
    return Described(OwnProgram(path.absolute(), query), identity, *about)


def _mentions_size(program: Program) -> bool:
    if isinstance(program, AnswerSetProgram):
        from plp.language.asp.dependencies import shapes

        rules = list(shapes(program.statements))
        is_read = any(goal == SIZE for rule in rules for goal, _ in rule.goals)
        return is_read and not any(SIZE in rule.heads for rule in rules)
    goals = (goal for clause in program.clauses for goal in clause.body)
    return any(indicator(term) == SIZE for term in subterms(*goals))


def _generator(settings: Settings, folder: Path) -> Described:
    argv, axis = tuple(settings.get("generator")), settings.get("axis", "program")
    if axis != "domain" and not any("{size}" in word for word in argv):
        raise settings.error("generator", "the generator's command must hold {size}")
    kind = settings.get("generates", "plp")
    scripts = [folder / word for word in argv if os.path.isfile(folder / word)]
    identity = "generator", kind, *argv, *map(file_digest, scripts)
    name = _as_name(scripts[-1].stem) if scripts else "generated"
    about = name, "Generated inputs", UNITS[axis], axis, _sizes(settings)
    return Described(Generator(argv, folder.absolute(), f".{kind}"), identity, *about)


def _files(settings: Settings, folder: Path) -> Described:
    if "sizes" in settings.own.values:
        raise settings.error("sizes", "files have no sizes: each is run as it stands")
    names: dict[str, None] = {}
    for pattern in settings.get("files"):
        found = [pattern] if os.path.isfile(folder / pattern) else sorted(glob.glob(pattern, root_dir=folder))
        if not (found := [name for name in found if (folder / name).is_file()]):
            raise settings.error("files", f"no file matches {folder / pattern}")
        names |= dict.fromkeys(found)
    paths = tuple((folder / name).absolute() for name in names)
    labels = tuple(path.name for path in paths)
    labels = labels if len(set(labels)) == len(labels) else tuple(names)
    identity = "files", *(part for path in paths for part in _file_digests(path, settings.get("dialect")))
    networks_only = all(path.suffix.lower() == ".bif" for path in paths)
    about = "Bayesian networks" if networks_only else "Programs", "file"
    sizes = tuple(range(1, len(paths) + 1))
    return Described(Files(paths, labels), identity, "files", *about, "program", sizes)


def _sizes(settings: Settings, default: tuple[int, ...] = ()) -> tuple[int, ...]:
    if not (sizes := settings.get("sizes", default)):
        raise settings.error("sizes", "this series needs sizes")
    if isinstance(sizes, Span):
        if sizes.first > sizes.last:
            raise settings.error("sizes", f"the sizes cannot go from {sizes.first:,} down to {sizes.last:,}")
        return round_sizes(sizes.first, sizes.last)
    return tuple(sorted(set(sizes)))


def _as_name(stem: str) -> str:
    return re.sub(r"[^\w-]+", "-", re.sub(r"^[^A-Za-z]+", "", stem), flags=re.ASCII)[:60] or "program"


def _program_digests(path: Path, program: Program) -> list[str]:
    """Of the file, and of whatever it consults or loads facts from."""
    statements = program.statements if isinstance(program, AnswerSetProgram) else ()
    sources = dict.fromkeys(clause.location.source for clause in (*statements, *program.clauses))
    others = [source for source in sources if source.name != str(path)]
    return [file_digest(path), *(digest(source.text.encode()) for source in others)]


def _file_digests(path: Path, dialect: str | None) -> list[str]:
    # Among many files, one that plp cannot read is a result like any other.
    if path.suffix.lower() != ".bif":
        with suppress(PlpError):
            return _program_digests(path, load_files([path], dialect))
    return [file_digest(path)]


_KINDS: dict[str, Callable[[Settings, Path], Described]] = {
    "family": _family,
    "program": _program,
    "generator": _generator,
    "files": _files,
}
_ONLY_WITH = {
    "query": ("program",),
    "generates": ("generator",),
    "axis": ("family", "program", "generator"),
}
