"""Files and strings as programs, with their directives carried out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from compile.errors import InputError
from compile.files import read_text
from compile.monitor import Notice
from compile.source import Location, Source
from plp.language.builtins.strings import text_of
from plp.language.goals import OUTPUT
from plp.language.libraries import LIBRARIES
from plp.language.lint import lint
from plp.language.modules import Alias, aliases, link
from plp.language.operators import Operators
from plp.language.printing import show
from plp.language.program import Clause, Module, Part, Program, gather
from plp.language.reader import read_parts
from plp.language.terms import Indicator, String, Struct, Term, compound, indicator, operands, split_list

_IGNORED = {("discontiguous", 1), ("table", 1), ("nocache", 2), ("style_check", 1), *OUTPUT}
_UNSUPPORTED = {"initialization", "assert", "asserta", "assertz", "set_prolog_flag"}


def load_files(paths: Iterable[Path], dialect: str | None = None) -> Program:
    """With no dialect given, it is asp if a file's name ends in `.lp`, and else problog."""
    paths = list(paths)
    if dialect is None and any(path.suffix.lower() == ".lp" for path in paths):
        return _load_by_suffix(paths)
    if dialect == "asp":
        from plp.language.asp import reading

        return reading.load_files(paths)
    loader = _Loader()
    for path in paths:
        loader.open(path)
        loader.run()
    return loader.program()


def _load_by_suffix(paths: list[Path]) -> Program:
    """A ProbLog program that is stored in an `.lp` file still opens, with a warning."""
    try:
        return load_files(paths, "asp")
    except InputError as refusal:
        try:
            program = load_files(paths, "problog")
        except InputError:
            raise refusal from None
        advice = "so it is read as ProbLog\nPass --dialect problog, or --dialect asp, to say which is meant."
        notice = Notice(
            f"this is no answer-set program ({refusal.message.splitlines()[0]}), {advice}", refusal.location
        )
        return replace(program, warnings=(notice, *program.warnings))


def load_text(text: str, name: str = "<string>", dialect: str | None = None) -> Program:
    if dialect == "asp":
        from plp.language.asp import reading

        return reading.load_text(text, name)
    loader = _Loader()
    loader.read(Source(name, text), Path())
    loader.run()
    return loader.program()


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
        self._operators = Operators()
        self._modules: dict[Source, str] = {}
        self._aliases: list[Alias] = []

    def program(self) -> Program:
        return Program(
            gather(link(self._clauses, self._modules, self._aliases)),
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
            self.read(_source(path, asked_at), path.parent)

    def read(self, source: Source, folder: Path) -> None:
        self.pending.append((read_parts(source, self._operators), folder))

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
        prints = [indicator(goal) in OUTPUT for goal in clause.body]
        if any(known) and known == prints and not self._missing:
            return True  # it only works out something to print
        if any(known) and not all(known):
            raise InputError("this mixes directives with other goals: write them apart", clause.location)
        if not any(known) and clause.location.source.text.startswith("?-", clause.location.start):
            raise InputError("?- does not ask a question here: write query(...) instead", clause.location)
        self.pending[depth:] = reversed(self.pending[depth:])
        return bool(known) and all(known)

    def _obey(self, directive: Term, folder: Path, location: Location) -> bool:
        match directive:
            case Struct(name="use_module" | "consult" | "ensure_loaded", args=(name, *imports)):
                self._consult(split_list(name)[0] or [name], folder, location)
                self._aliases += aliases(imports, indicator(name) == ("library", 1), location)
            case Struct(name="module", args=(name, _)):
                self._modules[location.source] = text_of(name)
            case Struct(name="op", args=(priority, kind, names)):
                self._declare_operators(priority, kind, split_list(names)[0] or [names], location)
            case Struct(name="csv_load", args=(_, _)) | Struct(name="sqlite_load", args=(_,)):
                self._load_database(folder / text_of(directive.args[0]), directive.args[1:], location)
            case Struct(name=".", args=(_, _)):
                self._consult(split_list(directive)[0], folder, location)
            case Struct(name="load_facts", args=(head, str(file) | String(file), *column)) if len(column) < 2:
                self._load_facts(head, folder / file, column, location)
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
            if type(name) is Struct and indicator(name) == ("library", 1):
                self._import_library(name, location)
                continue
            text = text_of(name)
            candidates = [folder / f"{text}{suffix}" for suffix in ("", ".pl", ".plp", ".py")]
            path = next((candidate for candidate in candidates if candidate.is_file()), candidates[0])
            if path.suffix == ".py":
                self._missing.append(Module(f"the Python module {path.name}", location, str(path.resolve())))
            else:
                self.open(path, location)

    def _import_library(self, library: Struct, location: Location) -> None:
        name = text_of(library.args[0]).removesuffix(".pl").removesuffix(".py")
        if name in LIBRARIES:
            self._libraries.add(name)
        else:
            self._missing.append(Module(show(library), location, library))

    def _load_database(self, path: Path, name: Sequence[Term], location: Location) -> None:
        from plp.language.databases import csv_relation, sqlite_relations

        found = [csv_relation(path, text_of(name[0]), location)] if name else sqlite_relations(path, location)
        for predicate, rows in found:
            self._declared.add(predicate)
            self._clauses += [Clause((compound(predicate[0], row),), (), location) for row in rows]

    def _declare_operators(self, priority: Term, kind: Term, names: list[Term], location: Location) -> None:
        try:
            for name in names:
                self._operators.declare(priority, kind, name)
        except InputError as error:
            raise InputError(error.message, location) from None

    def _load_facts(self, head: Term, path: Path, column: list[Term], location: Location) -> None:
        from plp.language.csv_facts import read_facts

        name, headings = (
            (head.name, list(map(text_of, head.args))) if type(head) is Struct else (text_of(head), None)
        )
        table = read_facts(name, path, next(map(text_of, column), None), location, headings)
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
