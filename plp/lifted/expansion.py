"""From the atoms of a tractable program to what they require. Only the constants asked about are visited.

Goals are tried from left to right and no further than the first that has no derivation, as the grounder
tries them, so that the same open facts are reached and draw the same warnings.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from backends.lifted.requirements import COLUMN, ROW, Line, Node, Requirements
from compile.errors import LimitError
from compile.monitor import Monitor
from plp.grounding.herbrand import CONSTANTS_PER_GROWTH, check_domain_size, domain
from plp.grounding.options import GroundingOptions
from plp.language.printing import show
from plp.language.program import Clause, Program
from plp.language.terms import Struct, Term, arguments, indicator, is_ground
from plp.language.unification import unify
from plp.lifted.forms import open_fact_warning
from plp.lifted.fragment import Fragment, is_certain_fact

ONE = Fraction(1)
CERTAIN = 0  # the first node


class Never(Enum):
    UNDERIVABLE = auto()
    IMPROBABLE = auto()  # it has a derivation, of probability 0


Outcome = int | Never


class _Frame(NamedTuple):
    """A clause whose goals are being tried."""

    head: Term | None
    chance: Fraction
    goals: Sequence[Term]
    parts: list[Outcome]


class Expansion:
    def __init__(
        self, fragment: Fragment, program: Program, options: GroundingOptions, monitor: Monitor
    ) -> None:
        self._fragment = fragment
        self._program = program
        self._options = options
        self._monitor = monitor
        self._size = 0
        if options.domain is not None:
            check_domain_size(program, options.domain)
        if fragment.general:
            self._size = len(program.constants) if options.domain is None else options.domain
        self._nodes = [Node(ONE)]
        self._outcomes: dict[Term, Outcome] = {}
        self._needless: list[Sequence[Term]] = []  # the bodies of rules whose heads are facts anyway
        self._filled = {
            line for r in fragment.relations for head in fragment.heads.get(r, ()) for line in _lines(head)
        }

    @property
    def requirements(self) -> Requirements:
        general = self._fragment.general.items()
        densities = {name: _chance(clause) for (name, arity), clause in general if arity == 2}
        return Requirements(self._nodes, densities, self._size)

    def node(self, goals: Sequence[Term]) -> int | None:
        """The node for a conjunction of ground atoms, or None if it has probability 0."""
        outcome = self._prove(goals)
        while self._needless:
            self._prove(self._needless.pop())
        return None if isinstance(outcome, Never) else outcome

    def instances(self, goal: Term) -> list[Term]:
        """The instances of an open atom that may be true, and perhaps some others."""
        predicate = indicator(goal)
        if predicate not in self._fragment.general:
            return [head for head in self._fragment.heads.get(predicate, ()) if unify(goal, head, {})]
        return [Struct(predicate[0], (constant,)) for constant in dict.fromkeys(self._candidates(goal))]

    def _candidates(self, goal: Term) -> Iterator[Term]:
        """The constants that an open unary goal can bind: follow the first goal of each rule down."""
        predicate, axis, seen = indicator(goal), 0, set()
        while predicate not in seen:
            seen.add(predicate)
            yield from (arguments(head)[axis] for head in self._fragment.heads.get(predicate, ()))
            clause = self._fragment.general.get(predicate)
            if clause and clause.body:
                predicate = indicator(clause.body[0])
                axis = arguments(clause.body[0]).index(arguments(clause.heads[0])[0])
            elif clause:
                for variable in clause.variables if self._size else clause.variables[:1]:
                    self._warn_open(variable, clause)
                if self._size > self._options.max_growth * CONSTANTS_PER_GROWTH:
                    raise LimitError(
                        f"{show(goal)} has {self._size:,} instances, too many to list\n"
                        "Ask about particular constants, or raise --max-growth."
                    )
                yield from domain(self._program, self._options)

    def _prove(self, goals: Sequence[Term]) -> Outcome:
        stack = [_Frame(None, ONE, goals, [])]
        while True:
            head, chance, goals, parts = stack[-1]
            if len(parts) < len(goals) and not (parts and parts[-1] is Never.UNDERIVABLE):
                goal = goals[len(parts)]
                if goal in self._outcomes:
                    parts.append(self._outcomes[goal])
                elif isinstance(step := self._expand(goal), _Frame):
                    # Until it is proved: an atom's only rule cannot prove it from itself.
                    self._outcomes[goal] = Never.UNDERIVABLE
                    stack.append(step)
                else:
                    self._outcomes[goal] = step
                continue
            outcome = self._conjoin(chance, parts)
            if head is None:
                return outcome
            self._outcomes[head] = outcome
            stack.pop()

    def _expand(self, atom: Term) -> _Frame | Outcome:
        if not is_ground(atom):
            return self._some_cell(atom)
        own, general = self._fragment.ground.get(atom), self._fragment.general.get(indicator(atom))
        if own and is_certain_fact(own):
            if general and general.body:
                self._needless.append(_body(general, atom))
            return CERTAIN
        if general is None:
            return _Frame(atom, _chance(own), own.body, []) if own else Never.UNDERIVABLE
        if general.body:
            return _Frame(atom, _chance(general), _body(general, atom), [])
        chance = 1 - (1 - _chance(general)) * (1 - _chance(own)) if own else _chance(general)
        return self._add(Node(chance, fills=_lines(atom) if len(arguments(atom)) == 2 else ()))

    def _some_cell(self, atom: Term) -> Outcome:
        """The outcome of r(c,Y) or r(Y,c)."""
        axis = ROW if is_ground(arguments(atom)[ROW]) else COLUMN
        line, fact = _lines(atom)[axis], self._fragment.general.get(indicator(atom))
        if fact:
            self._warn_open(arguments(fact.heads[0])[1 - axis], fact)
        if line in self._filled or (fact and _chance(fact) == 1):
            return CERTAIN
        if fact is None:
            return Never.UNDERIVABLE
        return self._add(Node(ONE, needs=line)) if _chance(fact) else Never.IMPROBABLE

    def _conjoin(self, chance: Fraction, parts: list[Outcome]) -> Outcome:
        nodes = tuple([part for part in parts if not isinstance(part, Never)])
        if len(nodes) < len(parts):
            return Never.UNDERIVABLE if parts[-1] is Never.UNDERIVABLE else Never.IMPROBABLE
        return nodes[0] if len(nodes) == 1 and chance == 1 else self._add(Node(chance, nodes))

    def _add(self, node: Node) -> Outcome:
        if not node.chance:
            return Never.IMPROBABLE
        self._nodes.append(node)
        return len(self._nodes) - 1

    def _warn_open(self, variable: Term, fact: Clause) -> None:
        if not self._options.over_constants:
            self._monitor.warn(*open_fact_warning(variable, fact, self._size))


def _chance(clause: Clause) -> Fraction:
    return clause.distribution.probabilities[0] if clause.distribution else ONE


def _body(rule: Clause, head: Term) -> list[Term]:
    """The goals of a unary rule, for one instance of its head."""
    value = dict(zip(arguments(rule.heads[0]), arguments(head), strict=True))
    return [Struct(indicator(g)[0], tuple([value.get(arg, arg) for arg in arguments(g)])) for g in rule.body]


def _lines(cell: Term) -> tuple[Line, ...]:
    return tuple([Line(indicator(cell)[0], axis, arguments(cell)[axis]) for axis in (ROW, COLUMN)])
