"""A program that is compiled once and asked many times."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeAlias

from backends.sdd.diagram import Diagram
from backends.sdd.encoding import Request
from backends.sdd.manager import on_large_stack
from compile.choices import first_rules
from compile.errors import ImpossibleEvidence, InputError
from compile.ground import Distribution, GroundProgram, Observation, Query
from compile.monitor import Monitor
from plp.answers import Answers, canonical, to_answer
from plp.asking import truth_value, with_queries
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.inference import require_query
from plp.language.probabilities import distribution
from plp.language.program import Program

Probability: TypeAlias = float | Fraction | str


@dataclass(frozen=True)
class Parameter:
    """The probability of one head of one ground instance of a probabilistic clause."""

    head: str
    line: int
    probability: Fraction
    _coin: tuple[int, int] = field(repr=False)


class CompiledProgram:
    """The SDD for some queries and observable atoms. Get one from `plp.compile`."""

    def __init__(
        self, program: GroundProgram, queries: Sequence[Query], observable: Sequence[Query], monitor: Monitor
    ) -> None:
        self._queries = queries
        self._observable = {query.name: query.atom for query in observable}
        self._evidence = program.evidence
        self._choices = program.choices
        # Even the program's own evidence stays outside the diagram, so that later evidence can replace it.
        self._observable |= {observation.name: observation.atom for observation in program.evidence}
        bare = replace(program, queries=queries, evidence=())
        request = Request(bare, observable=list(self._observable.values()), fixed_probabilities=False)
        self._diagram = on_large_stack(lambda: Diagram(request, monitor))
        self.parameters: tuple[Parameter, ...] = tuple(_parameters(program))
        self._by_head: dict[str, list[Parameter]] = {}
        for parameter in self.parameters:
            self._by_head.setdefault(parameter.head, []).append(parameter)

    def query(
        self,
        evidence: Mapping[str, bool] | None = None,
        probabilities: Mapping[str, Probability] | Mapping[Parameter, Probability] | None = None,
        *,
        exact: bool = False,
    ) -> Answers:
        """The well-founded answers. Neither argument lasts beyond this call.

        `evidence` is on observable atoms, and replaces the program's own on the same atoms.
        A key of `probabilities` is one of `parameters`, or the head of just one of them.
        """
        given = [self._observation(atom, value) for atom, value in (evidence or {}).items()]
        replaced = {observation.name for observation in given}
        given += [observation for observation in self._evidence if observation.name not in replaced]
        choices = self._with_probabilities((probabilities or {}).items())
        atoms = [query.atom for query in self._queries]
        try:
            results = on_large_stack(lambda: self._diagram.marginals(atoms, exact, choices, given))
        except ImpossibleEvidence:
            raise ImpossibleEvidence(
                f"the evidence has probability 0: {', '.join(map(str, given))}"
            ) from None
        pairs = zip(self._queries, results, strict=True)
        return Answers(
            (to_answer(query.name, result, exact) for query, result in pairs), "well-founded", "sdd"
        )

    def _observation(self, atom: str, value: bool) -> Observation:
        name = atom if atom in self._observable else canonical(atom)
        if name not in self._observable:
            raise InputError(f"{name} is not observable here: list it in `observable` when you compile")
        return Observation(name, self._observable[name], truth_value(atom, value))

    def _with_probabilities(
        self, changes: Iterable[tuple[str | Parameter, Probability]]
    ) -> list[Distribution]:
        choices, changed = list(self._choices), dict[int, list[Fraction]]()
        for key, value in changes:
            choice, outcome = self._parameter(key)._coin
            try:
                changed.setdefault(choice, list(choices[choice].probabilities))[outcome] = Fraction(
                    str(value)
                )
            except (ValueError, ZeroDivisionError):
                raise InputError(f"{value!r} is not a probability") from None
        for choice, values in changed.items():
            choices[choice] = distribution(values)
        return choices

    def _parameter(self, key: str | Parameter) -> Parameter:
        head = key.head if isinstance(key, Parameter) else key if key in self._by_head else canonical(key)
        matches = [p for p in self._by_head.get(head, ()) if isinstance(key, str) or p == key]
        if not matches:
            raise InputError(
                f"{head} heads no probabilistic clause that the queries or observable atoms depend on"
            )
        if len(matches) > 1:
            lines = ", ".join(map(str, sorted({parameter.line for parameter in matches})))
            raise InputError(
                f"{head} has {len(matches)} probabilities (line {lines}): pick one from `parameters`"
            )
        return matches[0]


def compile_program(
    program: Program, observable: Sequence[str], options: GroundingOptions, monitor: Monitor
) -> CompiledProgram:
    require_query(program)
    # Grounded on their own, the queries show which instances are theirs and which are only observable.
    grounded = asked = ground(program, options, monitor)
    if observable:
        grounded = ground(with_queries(program, observable, "<observable>"), options, monitor)
    names = {query.name for query in asked.queries}
    queries = [query for query in grounded.queries if query.name in names]
    return CompiledProgram(grounded, queries, grounded.queries, monitor)


def _parameters(program: GroundProgram) -> Iterable[Parameter]:
    for choice, rule in sorted(first_rules(program).items()):
        for outcome, head in enumerate(rule.heads):
            if name := program.names.get(head):
                line = rule.location.line if rule.location else 0
                yield Parameter(name, line, program.choices[choice].probabilities[outcome], (choice, outcome))
