"""A program that is compiled once and asked many times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from compile.errors import ImpossibleEvidence, InputError
from compile.monitor import Monitor
from compile.program.ground import Observation
from plp.api.parameters import Parameter, Parameters, Probability
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import read_goal, truth_value, with_queries
from plp.language.printing import show
from plp.language.program import Program
from plp.language.terms import arguments, is_ground, split_sign
from plp.language.unification import unify
from plp.tasks.answers import Answers, to_answer
from plp.tasks.marginals import require_query

Key = TypeVar("Key", bound=str | Parameter)

MAX_LISTED = 8


class CompiledProgram:
    """The SDD for some queries and observable atoms. Get one from `plp.compile`."""

    def __init__(
        self, program: Program, observable: Sequence[str], options: GroundingOptions, monitor: Monitor
    ) -> None:
        from backends.sdd.diagram import Diagram
        from backends.sdd.encoding import Request
        from backends.sdd.manager import on_large_stack

        require_query(program)
        options = replace(options, keep_choices=True)
        watched = with_queries(program, observable, "<observable>")
        grounded = ground(watched, options, monitor)
        # Grounded on their own, the queries show which instances are theirs and which are only observable.
        asked = {query.name for query in (ground(program, options) if observable else grounded).queries}
        self._queries = [query for query in grounded.queries if query.name in asked]
        self._evidence = grounded.evidence
        self._atoms = {q.name: q.atom for q in grounded.queries} | {e.name: e.atom for e in grounded.evidence}
        self._patterns = [read_goal(text, "<observable>")[0] for text in observable]
        self._constants = set(watched.constants if observable else ())
        self._parameters = Parameters(program, grounded)
        # Even the program's own evidence stays outside the diagram, so that later evidence can replace it.
        bare = replace(grounded, queries=self._queries, evidence=())
        request = Request(bare, observable=list(self._atoms.values()), fixed_probabilities=False)
        self._diagram = on_large_stack(lambda: Diagram(request, monitor))

    def __repr__(self) -> str:
        return f"<CompiledProgram of {len(self._queries):,} queries and {len(self.parameters):,} parameters>"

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

        `evidence` is on observable atoms, and replaces the program's own on the same atoms.
        A key of `probabilities` is one of `parameters`, or the head of just one of them.
        """
        from backends.sdd.manager import on_large_stack

        given = [found for pair in (evidence or {}).items() if (found := self._observation(*pair))]
        replaced = {observation.name for observation in given}
        given += [observation for observation in self._evidence if observation.name not in replaced]
        choices = self._parameters.changed((probabilities or {}).items())
        atoms = [query.atom for query in self._queries]
        try:
            results = on_large_stack(lambda: self._diagram.marginals(atoms, exact, choices, given))
        except ImpossibleEvidence:
            raise _impossible(given) from None
        pairs = zip(self._queries, results, strict=True)
        return Answers((to_answer(q.name, result, exact) for q, result in pairs), "well-founded", "sdd")

    def _observation(self, text: str, value: bool) -> Observation | None:
        """None if it denies an atom that is false anyway."""
        value = truth_value(text, value)
        if text in self._atoms and not text.startswith("\\+"):
            return Observation(text, self._atoms[text], value)
        literal = read_goal(text, "<evidence>")[0]
        atom, positive = split_sign(literal)
        for goal, holds in (atom, value == positive), (literal, value):
            if (name := show(goal)) in self._atoms:
                return Observation(name, self._atoms[name], holds)
        if not is_ground(atom):
            raise InputError(f"evidence must be ground, but {show(atom)} has a variable")
        # An instance over the constants would have been listed if it could be true. Others may not be.
        is_covered = any(unify(pattern, atom, {}) for pattern in self._patterns)
        if not (is_covered and self._constants.issuperset(arguments(atom))):
            raise InputError(f"{show(atom)} is not observable here: list it in `observable` when you compile")
        if value == positive:
            raise _impossible([Observation(show(atom), 0, True)])
        return None


def _impossible(given: Sequence[Observation]) -> ImpossibleEvidence:
    more = f", and {len(given) - MAX_LISTED:,} more" if len(given) > MAX_LISTED else ""
    listed = ", ".join(map(str, given[:MAX_LISTED]))
    return ImpossibleEvidence(f"the evidence has probability 0: it cannot be that {listed}{more}")
