"""A program that is compiled once and asked many times."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from backends.model import Model, Request
from backends.planner import named_model
from compile.errors import ImpossibleEvidence, InputError
from compile.monitor import Monitor
from compile.program.ground import Observation
from compile.program.structure import restrict
from plp.api.batch import Batch
from plp.api.calling import reporting
from plp.api.observables import IRRELEVANT, Observables
from plp.api.parameters import Parameter, Parameters, Probability
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import truth_value, with_queries
from plp.language.program import Program
from plp.tasks.answers import Answers, canonical, to_answer
from plp.tasks.marginals import require_query

if TYPE_CHECKING:
    from backends.model import Evidence, Floats
    from plp.api.columns import Columns

Key = TypeVar("Key", bound=str | Parameter)

MAX_LISTED = 8
FEW_ATOMS = 16  # once one of so few is observed, a single further model serves for them all
MAX_MODELS = 8


class CompiledProgram:
    """A model of some queries and observable atoms. Get one from `plp.compile`.

    It can be pickled, and used from several threads. `queries`, `observables` and `parameters` name the
    columns of `evaluate`, and `backend` names the method that compiled it.
    """

    def __init__(
        self,
        program: Program,
        observable: Sequence[str],
        options: GroundingOptions,
        monitor: Monitor,
        backend: str = "auto",
    ) -> None:
        require_query(program)
        options = replace(options, keep_choices=True)
        watched = with_queries(program, observable, "<observable>")
        grounded = ground(watched, options, monitor)
        # Grounded on their own, the queries show which instances are theirs and which are only observable.
        asked = {query.name for query in (ground(program, options) if observable else grounded).queries}
        queries = [query for query in grounded.queries if query.name in asked]
        self._parameters = Parameters(program, grounded)
        self._observables = Observables(watched, grounded, observable)
        self.queries = tuple(query.name for query in queries)
        self.observables = tuple(self._observables.names[: self._observables.usual])
        rules = replace(grounded.table, places=0 * grounded.table.places, locations=[None])
        self._program = replace(
            grounded, names={}, rules=rules, choices=self._parameters.choices, queries=queries, evidence=()
        )
        self._method, declared = backend, tuple(range(self._observables.declared))
        self.backend, model = self._compile(declared, monitor)
        self._models = {declared: model}

    def __repr__(self) -> str:
        return f"<CompiledProgram of {len(self.queries):,} queries and {len(self.parameters):,} parameters>"

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The probabilities that the queries and the observable atoms depend on, in the program's order."""
        return self._parameters.all

    def query(
        self,
        evidence: Mapping[str, bool] | None = None,
        probabilities: Mapping[Key, Probability] | None = None,
        *,
        exact: bool = False,
    ) -> Answers:
        """The well-founded answers. Neither argument lasts beyond this call.

        `evidence` is on observable atoms or queries, and replaces the program's own on the same atoms.
        A key of `probabilities` is one of `parameters`, or the head of just one of them.
        """
        import numpy as np

        given = {text: truth_value(text, value) for text, value in (evidence or {}).items()}
        found = list(map(self._literal, given))
        choices = self._parameters.changed((probabilities or {}).items())
        places, model = self._model(place for place, _ in found)
        row, impossible = self._observables.matrix(found, np.array([list(given.values())], float), places)
        try:
            if impossible[0]:
                raise ImpossibleEvidence
            results = model.marginals(choices, row[0], exact)
        except ImpossibleEvidence:
            raise _impossible(self._observables.in_force(given)) from None
        pairs = zip(self.queries, results, strict=True)
        return Answers((to_answer(*pair, exact) for pair in pairs), "well-founded", self.backend)

    def evaluate(self, probabilities: Any = None, evidence: Any = None) -> Batch:
        """Answer the queries for many cases at once, a row each.

        `probabilities` is an array with a column for each of `parameters`. `evidence` is one with a column
        for each of `observables`, holding 1, 0, or NaN or None where the row observes nothing. Either may
        instead be a mapping or a data frame, with some columns by name. What is left out is as in the
        program, and a fact that the queries do not depend on is ignored. One row serves for all.
        """
        from plp.api.columns import read_columns, row_count
        from plp.language.tables.frames import require_aligned

        require_aligned([probabilities, evidence])
        found: list[tuple[int, bool]] = []

        def place(text: str) -> int:
            found.append(self._literal(text, ignoring=True))
            return len(found) - 1

        heads = [parameter.head for parameter in self.parameters]
        chances = read_columns(probabilities, "probabilities", heads, self._parameters.place)
        seen = read_columns(evidence, "evidence", self.observables, place)
        found = found or [(place, True) for place in seen.places]
        places, model = self._model(place for place, _ in found)
        inputs = partial(self._inputs, chances, seen, found, places)
        return Batch(model, self._parameters, inputs, row_count(chances.values, seen.values), self.queries)

    def _inputs(
        self,
        chances: Columns,
        seen: Columns,
        found: list[tuple[int, bool]],
        places: Sequence[int],
        rows: slice,
    ) -> tuple[Floats, Evidence, Any]:
        values = seen.rows(rows)
        if len(wrong := values[(values != 0) & (values != 1) & (values == values)]):
            raise InputError(f"evidence must be 1, 0, or NaN for not observed, not {wrong[0]:g}")
        weights = self._parameters.weights(chances.places, chances.rows(rows), rows.start)
        return weights, *self._observables.matrix(found, values, list(places))

    def _literal(self, text: str, ignoring: bool = False) -> tuple[int, bool]:
        if found := self._observables.find(text):
            return found
        if ignoring and self._parameters.is_irrelevant_fact(text):
            return IRRELEVANT, True
        raise InputError(
            f"{canonical(text)} is not observable here: list it in `observable` when you compile"
        )

    def _model(self, observed: Iterable[int]) -> tuple[list[int], Model]:
        """Evidence that varies can make a model much larger, so such a model is compiled only on demand.

        If rows replace few of the program's own observations, the others stay fixed.
        """
        declared, usual, total = (
            self._observables.declared,
            self._observables.usual,
            len(self._observables.names),
        )
        wanted = sorted(set(observed))
        own, queries = [p for p in wanted if declared <= p < usual], [p for p in wanted if p >= usual]
        places = (
            *range(declared),
            *_with_few_others(own, range(declared, usual)),
            *_with_few_others(queries, range(usual, total)),
        )
        if (model := self._models.get(places)) is None:
            with reporting() as monitor:
                model = self._compile(places, monitor)[1]
            first, *others = self._models.items()
            self._models = dict([first, *others[2 - MAX_MODELS :], (places, model)])
        return list(places), model

    def _compile(self, places: Sequence[int], monitor: Monitor) -> tuple[str, Model]:
        return named_model(self._request(places), monitor, self._method)

    def _request(self, places: Sequence[int]) -> Request:
        observable = [self._observables.atoms[place] for place in places]
        program = replace(self._program, evidence=self._observables.fixed(set(places)))
        program = restrict(program, [*program.targets, *observable])
        return Request(program, observable=observable, varying=True)


class Insides(NamedTuple):
    """What `plp.torch` needs of a compiled program. The model observes all of its `observables`."""

    model: Model
    request: Request
    backend: str  # as the user asked for it
    evidence: Sequence[Observation]  # the program's own


def insides(compiled: CompiledProgram) -> Insides:
    places, model = compiled._model(range(len(compiled.observables)))
    return Insides(model, compiled._request(places), compiled._method, compiled._observables.in_force({}))


def _with_few_others(places: Sequence[int], alike: range) -> Sequence[int]:
    return alike if places and len(alike) <= FEW_ATOMS else places


def _impossible(given: Sequence[Observation]) -> ImpossibleEvidence:
    more = f", and {len(given) - MAX_LISTED:,} more" if len(given) > MAX_LISTED else ""
    listed = ", ".join(map(str, given[:MAX_LISTED]))
    return ImpossibleEvidence(f"the evidence has probability 0: it cannot be that {listed}{more}")
