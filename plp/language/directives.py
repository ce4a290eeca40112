"""Sources in ProbLog's dialect as a program, with their directives carried out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compile.errors import InputError
from compile.monitor import Notice
from compile.source import Location, Source
from plp.language import cplint
from plp.language.builtins.strings import text_of
from plp.language.files import Files, Network
from plp.language.goals import OUTPUT, is_builtin
from plp.language.libraries import LIBRARIES
from plp.language.lint import lint
from plp.language.modules import Alias, aliases, link
from plp.language.neighbours import FOREIGN_LIBRARIES, foreign_directive
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY, Clause, Module, Part, Program, gather, predicate_of
from plp.language.reader import Context, read_parts
from plp.language.terms import (
    Indicator,
    String,
    Struct,
    Term,
    compound,
    indicator,
    indicators,
    operands,
    split_list,
)

_IGNORED = indicators("discontiguous/1 table/1 nocache/2 style_check/1") | OUTPUT
_UNSUPPORTED = {"initialization", "assert", "asserta", "assertz", "set_prolog_flag"}
_READING = {"use_module", "consult", "ensure_loaded", "load_facts", "csv_load", "sqlite_load"}
DIRECTIVES = {"module", "op", "unknown", "dynamic", *_READING, *_UNSUPPORTED, *dict(_IGNORED)}

_PRINTING = (
    "plp prints nothing, so this has no effect, except as an integrity constraint on stable models\n"
    "To see an answer, write query(...). To state what you know, write evidence(...)."
)
_OBSERVED = (
    "plp observes this, though to cplint it is an ordinary clause\n"
    "If it is evidence, move it after end_lpad. Otherwise rename it."
)


def read_problog(sources: Sequence[Source], files: Files) -> Program:
    loader = _Loader(files)
    for source in sources:
        loader.open(source)
        loader.run()
    for path in files.implied_evidence():
        loader.warnings.append(
            Notice(f"the evidence is read from {path}, which lies beside the network", None)
        )
        loader.open(files.read(path))
        loader.run()
    return loader.program()


class _Loader(Context):
    def __init__(self, files: Files) -> None:
        self._files = files
        self._pending: list[Iterator[Part]] = []  # the rest of each source that is open
        self._seen: set[Source] = set()
        self._clauses: list[Part] = []
        self._declared: set[Indicator] = set()
        self._unknown_fails = False
        self._missing: list[Module] = []
        self.warnings: list[Notice] = []
        self._libraries: set[str] = set()
        self._frame = cplint.Frame(self._is_defined)
        self._doubtful: list[int] = []  # the positions of clauses that may have a label after their head
        self._modules: dict[Source, str] = {}
        self._aliases: list[Alias] = []

    def program(self) -> Program:
        parts = [*self._clauses, *self._frame.finish()]
        if self._doubtful:
            parts = cplint.with_variable_labels(parts, self._doubtful, "scope" in self._libraries)
        parts = link(parts, self._modules, self._aliases)
        program = Program(
            gather(parts),
            frozenset(self._declared),
            self._unknown_fails,
            tuple(self._missing),
            tuple(self.warnings),
            frozenset(self._libraries),
        )
        if not any(type(source) is Network for source in self._seen):
            return program
        if all(type(part.location.source) is Network for part in parts if predicate_of(part) == QUERY):
            return replace(program, asks_by_default=True)
        kept = (p for p in parts if predicate_of(p) != QUERY or type(p.location.source) is not Network)
        return replace(program, clauses=gather(kept))

    def open(self, source: Source) -> None:
        """Put a source next in line. A second reading would double its choices, so there is none."""
        if source not in self._seen:
            self._seen.add(source)
            self._pending.append(read_parts(source, self))

    def run(self) -> None:
        frame = self._frame
        while self._pending:
            for part in self._pending[-1]:
                if isinstance(part, Clause) and not part.heads and self._obey_all(part):
                    break  # a directive may have opened another file
                if not frame.is_skipping:
                    self._add(part)
            else:
                self._pending.pop()

    def in_place_of(self, error: InputError, span: Location) -> Clause:
        return self._frame.in_place_of(error, span)

    def _add(self, part: Part) -> None:
        if isinstance(part, Clause) and (part.variables or not part.labels):
            part = self._frame.translated(part)
            if self._frame.is_inside and predicate_of(part) in EVIDENCE:
                self.warnings.append(Notice(_OBSERVED, part.location))
            if cplint.may_have_label(part):
                self._doubtful.append(len(self._clauses))
            if part.variables and not self._frame.is_prolog:
                self.warnings += lint(part)
        self._clauses.append(part)

    def _is_defined(self, predicate: Indicator) -> bool:
        return is_builtin(predicate) or predicate in map(predicate_of, self._clauses)

    def _obey_all(self, clause: Clause) -> bool:
        """Carry out a headless clause, unless it is an integrity constraint."""
        depth, location = len(self._pending), clause.location
        known = [self._frame.obey(goal, location) or self._obey(goal, location) for goal in clause.body]
        self._pending[depth:] = reversed(self._pending[depth:])
        if known and all(known):
            return True
        if any(done and indicator(goal) not in OUTPUT for done, goal in zip(known, clause.body, strict=True)):
            raise InputError("this mixes directives with other goals: write them apart", location)
        if location.source.text.startswith("?-", location.start):
            raise InputError("?- does not ask a question here: write query(...) instead", location)
        if clause.is_printing:
            self.warnings.append(Notice(_PRINTING, location))
        return False

    def _obey(self, directive: Term, location: Location) -> bool:
        match directive:
            case Struct(name="use_module" | "consult" | "ensure_loaded", args=(name, *imports)):
                self._consult(split_list(name)[0] or [name], location)
                self._aliases += aliases(imports, indicator(name) == ("library", 1), location)
            case Struct(name="module", args=(name, _)):
                self._modules[location.source] = text_of(name)
            case Struct(name="op", args=(priority, kind, names)):
                self._declare_operators(priority, kind, split_list(names)[0] or [names], location)
            case Struct(name="csv_load", args=(_, _)) | Struct(name="sqlite_load", args=(_,)):
                self._load_database(text_of(directive.args[0]), directive.args[1:], location)
            case Struct(name=".", args=(_, _)):
                self._consult(split_list(directive)[0], location)
            case Struct(name="load_facts", args=(head, str(file) | String(file), *column)) if len(column) < 2:
                self._load_facts(head, file, column, location)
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
                if (refusal := foreign_directive(indicator(directive)[0])) and not self._is_defined(
                    indicator(directive)
                ):
                    raise InputError(refusal, location)
                return indicator(directive) in _IGNORED
        return True

    def _consult(self, names: list[Term], location: Location) -> None:
        for name in names:
            if type(name) is Struct and indicator(name) == ("library", 1):
                self._import_library(name, location)
                continue
            path = self._files.find(text_of(name), location, (".pl", ".plp", ".py"))
            if path.suffix == ".py":
                self._missing.append(
                    Module(f"the Python module {path.name}", location, os.path.realpath(path))
                )
            else:
                self.open(self._files.read(path, location))

    def _import_library(self, library: Struct, location: Location) -> None:
        name = text_of(library.args[0]).removesuffix(".pl").removesuffix(".py")
        if name in FOREIGN_LIBRARIES:
            raise InputError(FOREIGN_LIBRARIES[name], location)
        if name in cplint.LIBRARIES:
            self._frame.is_imported = True
            self._declare_operators(1150, "fx", list(cplint.MARKS), location)
        elif name in LIBRARIES:
            self._libraries.add(name)
        else:
            self._missing.append(Module(show(library), location, library))

    def _load_database(self, file: str, name: Sequence[Term], location: Location) -> None:
        from plp.language.databases import csv_relation, sqlite_relations

        path = self._files.find(file, location)
        found = [csv_relation(path, text_of(name[0]), location)] if name else sqlite_relations(path, location)
        for predicate, rows in found:
            self._declared.add(predicate)
            self._clauses += [Clause((compound(predicate[0], row),), (), location) for row in rows]

    def _declare_operators(self, priority: Term, kind: Term, names: list[Term], location: Location) -> None:
        try:
            for name in names:
                self.operators = self.operators.declared(priority, kind, name)
        except InputError as error:
            raise InputError(error.message, location) from None

    def _load_facts(self, head: Term, file: str, column: list[Term], location: Location) -> None:
        from plp.language.csv_facts import read_facts

        name, headings = (
            (head.name, list(map(text_of, head.args))) if type(head) is Struct else (text_of(head), None)
        )
        path = self._files.find(file, location)
        table = read_facts(name, path, next(map(text_of, column), None), location, headings)
        self._clauses += table.parts
        self._declared |= table.declared
        self.warnings += table.warnings

    def _declare(self, predicates: tuple[Term, ...], location: Location) -> None:
        for predicate in (part for group in predicates for part in operands(group, ",")):
            match predicate:
                case Struct(name="/", args=(str(name), int(arity))):
                    self._declared.add((name, arity))
                case _:
                    raise InputError("dynamic takes a name and an arity, as in dynamic edge/2", location)
