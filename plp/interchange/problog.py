"""A program as text that ProbLog reads to the same answers.

What ProbLog lacks is spelt out with auxiliary predicates, whose names start with `plp_`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count

from compile.errors import InputError, PlpError
from compile.monitor import Monitor
from compile.source import Source
from plp.grounding.auxiliary import DOMAIN, OPEN
from plp.grounding.grounder import ground
from plp.grounding.herbrand import domain, range_over_constants
from plp.grounding.options import GroundingOptions
from plp.grounding.rewrite import close, instance_variables
from plp.grounding.writing import write_ground
from plp.language.asp.program import require_problog
from plp.language.dialect import PROBLOG_BUILTINS, PROBLOG_LIBRARIES, STAND_INS, fresh_prefix
from plp.language.goals import CONTROL, outer_variables
from plp.language.printing import show, show_clause, show_fraction
from plp.language.probabilities import IF_EQUAL
from plp.language.program import QUERY, Clause, Program
from plp.language.reader import read_term
from plp.language.terms import (
    Struct,
    Term,
    Var,
    arguments,
    compound,
    fold,
    indicator,
    is_ground,
    operands,
    split_sign,
    subterms,
    variables,
)
from plp.language.unification import Bindings, substitute

_OWN = re.compile(r"^plp_+own_")


def to_problog(program: Program, options: GroundingOptions, monitor: Monitor) -> str:
    """One self-contained text: consulted files and tables of facts are written out in it."""
    require_problog(program, "translating for ProbLog")
    is_set = any(indicator(label)[0] == IF_EQUAL for clause in program.outline for label in clause.labels)
    if program.has_values or is_set:  # ProbLog could only sample the first, and has no label like the second
        return write_ground(ground(program, options, monitor))
    with monitor.stage("translate"):
        return "".join(f"{line}\n" for line in _Translation(program, options).lines())


def original_query(name: str) -> str:
    """A query as ProbLog prints it for a translated program, in the form that plp prints.

    Every variable becomes `_`, since the two systems name them differently.
    """

    def restore(name: str, args: Sequence[Term]) -> Term:
        return args[0] if re.fullmatch(r"plp_+goal\d+", name) else compound(_OWN.sub("", name), args)

    def leaf(term: Term) -> Term:
        if type(term) is Var or (type(term) is str and re.fullmatch("plp_+any", term)):
            return Var("_")
        return _OWN.sub("", term) if type(term) is str else term

    try:
        return show(fold(read_term(Source("<query>", name))[0], leaf, restore))
    except PlpError:
        return name


class _Translation:
    def __init__(self, program: Program, options: GroundingOptions) -> None:
        self._program = program
        self._options = options
        self._defined = {*program.predicates, *program.declared}
        self._reserved = self._defined & PROBLOG_BUILTINS  # which ProbLog lets no program define
        self._prefix = fresh_prefix([name for name, _ in self._defined])
        self._numbers = count(1)
        self._needs_constants = False

    def lines(self) -> Iterator[str]:
        yield from self._preamble()
        called_open = self._called_open()
        for clause in self._program.clauses:
            if clause.is_printing:
                continue
            if not clause.heads:
                raise InputError("ProbLog has no integrity constraints", clause.location)
            if clause.variables and (self._options.over_constants or clause in called_open):
                clause = close(clause, self._options)
            if clause.is_question:
                yield from self._question(clause)
            else:
                yield from self._clause(clause) if clause.variables else [self._written(clause)]
        for name, arity in sorted(self._program.declared.difference(self._program.predicates)):
            yield self._line(compound(name, [Var("_") for _ in range(arity)]), ["fail"])
        if self._needs_constants:
            yield f"{self._prefix}domain(X) :- nonvar(X)."
            yield f"{self._prefix}domain(X) :- var(X), {self._prefix}constant(X)."
            facts = [Struct(f"{self._prefix}constant", (c,)) for c in domain(self._program, self._options)]
            yield from map(self._line, facts) if facts else [f"{self._prefix}constant(_) :- fail."]

    def _preamble(self) -> Iterator[str]:
        # A name is enough, wherever it stands: it may reach `call` with any number of arguments.
        terms = (term for clause in self._program.clauses for term in (*clause.heads, *clause.body))
        mentioned = {indicator(part) for part in subterms(*dict.fromkeys(terms))} - self._defined
        names = {name for name, _ in mentioned}
        for library, exported in PROBLOG_LIBRARIES.items():
            if library in self._program.libraries or not names.isdisjoint(exported):
                yield f":- use_module(library({library}))."
        for module in self._program.missing_modules:
            yield f":- use_module({show(module.target)})."
        if self._program.unknown_fails:
            yield ":- unknown(fail)."
        for predicate, text in STAND_INS.items():
            if predicate in mentioned:
                yield text.replace("plp_", self._prefix)

    def _called_open(self) -> set[Clause]:
        """The probabilistic facts that some call leaves open. Only grounding can tell: it warns of each."""
        facts = [c for c in self._program.clauses if c.labels and c.variables and not c.body]
        if not facts or self._options.over_constants:
            return set()
        monitor = Monitor()
        with suppress(PlpError):
            ground(self._program, self._options, monitor)
        ends = {(place.source, place.end) for _, place in monitor.warnings if place}
        return {fact for fact in facts if (fact.location.source, fact.location.end) in ends}

    def _question(self, clause: Clause) -> Iterator[str]:
        """ProbLog asks about and observes only literals, so any other goal gets an atom that names it."""
        name, (goal, *value) = indicator(clause.heads[0])[0], arguments(clause.heads[0])
        atom, positive = split_sign(goal)
        ranges = self._options.over_constants and name == QUERY[0] and not positive and not is_ground(atom)
        if ranges or indicator(atom) in CONTROL:
            body: Sequence[Term] = operands(goal, ",")
            if self._options.over_constants:
                body = range_over_constants(body, variables(goal))
            else:  # ProbLog wants a ground answer, so a negation's own variables are only shown
                local = set(variables(goal)).difference(outer_variables([*body, *clause.body]))
                goal = substitute(goal, dict.fromkeys(local, f"{self._prefix}any"))
            goal = Struct(f"{self._prefix}goal{next(self._numbers)}", (goal,))
            yield self._line(goal, body)
        yield self._line(Struct(name, (goal, *value)), clause.body)

    def _clause(self, clause: Clause) -> Iterator[str]:
        """A variable that only a negation reads makes no choices of its own, so ProbLog must not see it."""
        chosen = instance_variables(clause)
        if clause.labels and not set(chosen).issuperset(outer_variables(clause.body)):
            condition = compound(f"{self._prefix}body{next(self._numbers)}", chosen)
            yield self._line(condition, clause.body)
            clause = replace(clause, body=(condition,))
        yield self._written(clause)

    def _written(self, clause: Clause) -> str:
        if clause.distribution:
            labels = list(map(show_fraction, clause.distribution.probabilities))
        else:
            labels = [show(label, 699) for label in clause.labels]
        return self._shown(labels, clause.heads, clause.body)

    def _line(self, head: Term, body: Sequence[Term] = ()) -> str:
        return self._shown((), [head], body)

    def _shown(self, labels: Sequence[str], heads: Sequence[Term], body: Sequence[Term]) -> str:
        heads, body = (list(map(self._term, part)) for part in with_named_wildcards(heads, body))
        return show_clause(labels, heads, body)

    def _term(self, term: Term) -> Term:
        if not self._reserved and is_ground(term):
            return term
        return fold(term, lambda leaf: self._renamed(leaf, ()) if type(leaf) is str else leaf, self._renamed)

    def _renamed(self, name: str, args: Sequence[Term]) -> Term:
        if name in (DOMAIN, OPEN):
            self._needs_constants = True
            return compound(f"{self._prefix}domain", args)
        return compound(f"{self._prefix}own_{name}" if (name, len(args)) in self._reserved else name, args)


def with_named_wildcards(*parts: Sequence[Term]) -> Sequence[Sequence[Term]]:
    """The parts of a clause, with a name for each `_` that is repeated, as two would be two variables."""
    terms = list(chain(*parts))
    if not (found := variables(*terms)):
        return parts
    uses, taken = Counter(part for part in subterms(*terms) if type(part) is Var), {v.name for v in found}
    fresh = (Var(name) for number in count(1) if (name := f"Any{number}") not in taken)
    names: Bindings = {v: next(fresh) for v in found if v.name == "_" and uses[v] > 1}
    return [[substitute(term, names) for term in part] for part in parts]
