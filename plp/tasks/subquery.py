"""The probabilities that `subquery` asks for while a program is grounded.

Grounding knows nothing of inference: it is handed `Subqueries` through its options.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from compile.errors import ImpossibleEvidence, InputError, LimitError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from compile.source import Location, Source
from plp.grounding.options import GroundingOptions
from plp.language.printing import show
from plp.language.program import QUESTIONS, Program, query_clause
from plp.language.reader import read_term
from plp.language.terms import Term, Var, is_callable, is_ground, split_sign
from plp.language.unification import unify, variant_key

if TYPE_CHECKING:
    from backends.model import Model

SPARE_OBSERVABLES = 24  # that a model keeps from earlier lists of evidence, beyond twice those it needs
MAX_NESTING = 25


class _Compiled(NamedTuple):
    instances: list[Term]
    columns: dict[Term, int]  # of the observable atoms
    program: GroundProgram
    model: Model


class _Quiet(Monitor):
    """Passes on the warnings of a subquery, and keeps its stages out of the user's statistics."""

    def __init__(self, outer: Monitor) -> None:
        super().__init__()
        self._outer = outer

    def warn(self, message: str, location: Location | None = None) -> None:
        self._outer.warn(message, location)


class Subqueries:
    """Answers the subqueries of one program. A goal is compiled again only for evidence on new atoms."""

    def __init__(self, program: Program, options: GroundingOptions, monitor: Monitor) -> None:
        self._program = program.without(*QUESTIONS)
        self._outer = options
        universe = options.universe or (lambda: program)
        self._options = GroundingOptions(
            options.herbrand, options.domain, options.max_growth, universe, merge=True
        )
        self._monitor = _Quiet(monitor)
        self._compiled: dict[Term, _Compiled] = {}
        self._compiling: list[Term] = []

    def __call__(self, goal: Term, evidence: Sequence[Term], location: Location) -> list[tuple[Term, float]]:
        """Each instance of the goal with its probability, given these literals as the only evidence."""
        import numpy as np

        from backends.model import UNOBSERVED

        if self._outer.stable:
            raise InputError("subquery gives one probability, and the credal semantics has an interval")
        if self._outer.keep_choices:
            message = "subquery is answered once, with the probabilities as they are written"
            self._monitor.warn(message, location.at("subquery"))
        observed = [_observation(literal) for literal in evidence]
        compiled = self._compile(goal, [atom for atom, _ in observed], location)
        row = np.full((1, len(compiled.columns)), UNOBSERVED, np.int8)
        try:
            for atom, value in observed:
                if row[0, compiled.columns[atom]] == (not value):
                    raise ImpossibleEvidence
                row[0, compiled.columns[atom]] = value
            results = compiled.model.marginals(compiled.program.choices, row, False)
        except ImpossibleEvidence:
            raise InputError("the evidence of this subquery has probability 0") from None
        if any(result.undefined for result in results):
            raise InputError(f"{show(goal)} is undefined in some worlds, so it has no one probability")
        values = [float(result.probability) for result in results]
        return list(zip(compiled.instances, values, strict=True)) or [(goal, 0.0)]

    def _compile(self, goal: Term, atoms: list[Term], location: Location) -> _Compiled:
        key = variant_key(goal)
        known = self._compiled.get(key)
        if known and known.columns.keys() >= set(atoms):
            return known
        if key in self._compiling or len(self._compiling) > MAX_NESTING:
            raise InputError(
                f"the subquery of {show(goal)} depends on itself, or nests over {MAX_NESTING} deep"
            )
        earlier = list(known.columns)[-(SPARE_OBSERVABLES + len(atoms)) :] if known else []
        self._compiling.append(key)
        try:
            self._compiled[key] = self._build(goal, list(dict.fromkeys([*earlier, *atoms])), location)
        except LimitError:
            if not earlier:
                raise
            self._compiled[key] = self._build(goal, list(dict.fromkeys(atoms)), location)
        finally:
            self._compiling.pop()
        return self._compiled[key]

    def _build(self, goal: Term, observable: list[Term], location: Location) -> _Compiled:
        from backends.model import Request
        from backends.planner import build
        from plp.grounding.grounder import ground

        questions = [query_clause(asked, location) for asked in [goal, *observable]]
        options = replace(self._options, subqueries=lambda *_: self)
        grounded = ground(self._program + Program(tuple(questions)), options, self._monitor)
        atoms = {query.name: query.atom for query in grounded.queries}
        instances = {name: goal if is_ground(goal) else read_term(Source("", name))[0] for name in atoms}
        wanted = (
            {show(goal)} if is_ground(goal) else {n for n, term in instances.items() if unify(goal, term, {})}
        )
        program = replace(grounded, queries=[query for query in grounded.queries if query.name in wanted])
        model = build(Request(program, observable=[atoms[show(atom)] for atom in observable]), self._monitor)
        columns = {atom: column for column, atom in enumerate(observable)}
        return _Compiled([instances[query.name] for query in program.queries], columns, program, model)


def _observation(literal: Term) -> tuple[Term, bool]:
    atom, value = split_sign(literal)
    if type(atom) is Var or not is_ground(atom) or not is_callable(atom):
        raise InputError(
            f"the evidence of a subquery is a list of ground literals, and {show(literal)} is none"
        )
    return atom, value
