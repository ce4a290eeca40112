"""Files and strings as programs, with their directives carried out."""

import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from compile.errors import InputError
from compile.monitor import Notice
from compile.source import Location, Source
from plp.language.goals import OUTPUT
from plp.language.lint import lint
from plp.language.printing import show
from plp.language.program import Clause, Module, Part, Program, gather
from plp.language.reader import read_parts
from plp.language.terms import Indicator, String, Struct, Term, indicator, operands, split_list

LIBRARIES = ("lists", "apply")  # always loaded
_IGNORED = {("discontiguous", 1), ("table", 1), ("nocache", 2), ("style_check", 1), *OUTPUT}
_UNSUPPORTED = {"op", "initialization", "assert", "asserta", "assertz", "set_prolog_flag", "module"}


def load_files(paths: Iterable[Path]) -> Program:
    loader = _Loader()
    for path in paths:
        loader.open(path)
        loader.run()
    return loader.program()


def load_text(text: str, name: str = "<string>") -> Program:
    loader = _Loader()
    loader.pending.append((read_parts(Source(name, text)), Path()))
    loader.run()
    return loader.program()


def read_text(path: Path, asked_at: Location | None = None) -> str:
    try:
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", asked_at) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line} is not UTF-8 text: save the file as UTF-8", asked_at) from None


def _source(path: Path, asked_at: Location | None) -> Source:
    if path.suffix.lower() != ".bif":
        return Source(str(path), read_text(path, asked_at))
    from plp.language.networks.importing import network_as_program

    return Source(f"{path} (as a program)", network_as_program(path))


class _Loader:
    def __init__(self) -> None:
        self.pending: list[tuple[Iterator[Part], Path]] = []  # open sources, and their folders
        self._seen: set[Path] = set()
        self._clauses: list[Part] = []
        self._declared: set[Indicator] = set()
        self._unknown_fails = False
        self._missing: list[Module] = []
        self._warnings: list[Notice] = []
        self._libraries: set[str] = set()

    def program(self) -> Program:
        return Program(
            gather(self._clauses),
            frozenset(self._declared),
            self._unknown_fails,
            tuple(self._missing),
            tuple(self._warnings),
            frozenset(self._libraries),
        )

    def open(self, path: Path, asked_at: Location | None = None) -> None:
        """Put a file next in line. A second reading would double its choices, so there is none."""
        if path.resolve() not in self._seen:
            self._seen.add(path.resolve())
            self.pending.append((read_parts(_source(path, asked_at)), path.parent))

    def run(self) -> None:
        while self.pending:
            clauses, folder = self.pending[-1]
            for clause in clauses:
                if isinstance(clause, Clause) and not clause.heads and self._obey_all(clause, folder):
                    break  # a directive may have opened another file
                self._clauses.append(clause)
                if isinstance(clause, Clause) and clause.variables:
                    self._warnings += lint(clause)
            else:
                self.pending.pop()

    def _obey_all(self, clause: Clause, folder: Path) -> bool:
        """Carry out a headless clause, unless it is an integrity constraint."""
        depth = len(self.pending)
        known = [self._obey(goal, folder, clause.location) for goal in clause.body]
        if any(known) and not all(known):
            raise InputError("this mixes directives with other goals: write them apart", clause.location)
        if not any(known) and clause.location.source.text.startswith("?-", clause.location.start):
            raise InputError("?- does not ask a question here: write query(...) instead", clause.location)
        self.pending[depth:] = reversed(self.pending[depth:])
        return bool(known) and all(known)

    def _obey(self, directive: Term, folder: Path, location: Location) -> bool:
        match directive:
            case Struct(name="use_module", args=(Struct(name="library", args=(name,)) as library, *_)):
                if name in LIBRARIES:
                    self._libraries.add(str(name))
                else:
                    self._missing.append(Module(show(library), location, library))
            case Struct(name="use_module" | "consult" | "ensure_loaded", args=(name, *_)):
                self._consult(split_list(name)[0] or [name], folder, location)
            case Struct(name=".", args=(_, _)):
                self._consult(split_list(directive)[0], folder, location)
            case Struct(name="load_facts", args=(str(name), str(file) | String(file), *column)) if (
                len(column) < 2
            ):
                self._load_facts(name, folder / file, column, location)
            case Struct(name="load_facts"):
                raise InputError(
                    "write load_facts(name, 'file.csv'), and a column's name if needed", location
                )
            case Struct(name="unknown", args=("fail" | "error" as action,)):
                self._unknown_fails = action == "fail"
            case Struct(name="dynamic", args=predicates):
                self._declare(predicates, location)
            case Struct(name=name) if name in _UNSUPPORTED:
                raise InputError(f"the directive {name} is not supported", location.at(name))
            case _:
                return indicator(directive) in _IGNORED
        return True

    def _consult(self, names: list[Term], folder: Path, location: Location) -> None:
        for name in names:
            text = name.text if type(name) is String else name if type(name) is str else show(name)
            candidates = [folder / f"{text}{suffix}" for suffix in ("", ".pl", ".plp", ".py")]
            path = next((candidate for candidate in candidates if candidate.is_file()), candidates[0])
            if path.suffix == ".py":
                self._missing.append(Module(f"the Python module {path.name}", location, str(path.resolve())))
            else:
                self.open(path, location)

    def _load_facts(self, name: str, path: Path, column: list[Term], location: Location) -> None:
        from plp.language.csv_facts import read_facts

        heading = next((c.text if type(c) is String else str(c) for c in column), None)
        table = read_facts(name, path, heading, location)
        self._clauses += table.parts
        self._declared |= table.declared
        self._warnings += table.warnings

    def _declare(self, predicates: tuple[Term, ...], location: Location) -> None:
        for predicate in (part for group in predicates for part in operands(group, ",")):
            match predicate:
                case Struct(name="/", args=(str(name), int(arity))):
                    self._declared.add((name, arity))
                case _:
                    raise InputError("dynamic takes a name and an arity, as in dynamic edge/2", location)
