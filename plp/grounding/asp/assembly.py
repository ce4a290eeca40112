"""From what clingo has grounded to a `GroundProgram`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain

from compile.clingo import Symbol, SymbolicAtoms, SymbolType, TruthValue
from compile.errors import InputError
from compile.monitor import Monitor
from compile.program.extended import Scope, relevant_part
from compile.program.ground import (
    NO_HEAD,
    ChoiceRule,
    Distribution,
    GroundProgram,
    Observation,
    Query,
    Rule,
)
from plp.grounding.asp.observer import Observer, ShowingObserver
from plp.grounding.asp.translation import ASKED, MARK, OUTCOME
from plp.language.asp.forms import Literal, Probabilistic, Question, Statement
from plp.language.asp.gringo import HIDDEN
from plp.language.asp.labels import Chances, chances_of
from plp.language.asp.text import signatures


def assemble(
    statements: Sequence[Statement],
    observer: Observer,
    atoms: SymbolicAtoms,
    scope: Scope,
    monitor: Monitor,
    asked: SymbolicAtoms | None = None,
) -> GroundProgram:
    """What a `ShowingObserver` has seen shown is asked, in place of the program's own queries.

    The instances of the questions may come from the `asked` atoms of another grounding.
    """
    assembly = _Assembly(statements, observer, atoms)
    assembly.read_marks()
    assembly.make_choices()
    assembly.fix_externals()
    assembly.read_questions(atoms if asked is None else asked, monitor)
    if isinstance(observer, ShowingObserver):
        assembly.ask_about(observer.shown)
    program = relevant_part(assembly.program(), scope)
    used = chain(program.targets, *(rule.heads + rule.body for rule in (*program.rules, *program.extended)))
    names = {atom: str(assembly.symbols[atom]) for atom in set(map(abs, used)) if atom in assembly.symbols}
    return replace(program, names=names)


class _Assembly:
    def __init__(self, statements: Sequence[Statement], observer: Observer, atoms: SymbolicAtoms) -> None:
        self._statements, self._observer, self._atoms = statements, observer, atoms
        self._rules, self._extended, self._constraints = (
            observer.rules,
            observer.extended,
            observer.constraints,
        )
        self.symbols = {
            atom.literal: atom.symbol
            for signature in atoms.signatures
            if not signature[0].startswith(HIDDEN)
            for atom in atoms.by_signature(*signature)
        }
        self.symbols.pop(NO_HEAD, None)  # clingo's number for the atoms that it has found false
        in_rules = (rule.heads + rule.body for rule in (*self._rules, *self._extended))
        used = chain(*in_rules, *observer.constraints, observer.externals, self.symbols)
        self._count = max(map(abs, used), default=0)
        self._choices: list[Distribution] = []
        self._intervals: dict[int, tuple[Fraction, Fraction]] = {}
        self._chances: dict[object, Chances] = {}
        self._underivable: dict[str, int] = {}
        self._queries: dict[str, int] = {}
        self._conditions: dict[str, list[Observation]] = {}
        self._evidence: list[Observation] = []

    def program(self) -> GroundProgram:
        constraints = [self._defined_by(body) for body in dict.fromkeys(self._constraints)]
        return GroundProgram(
            self._count,
            {},
            self._rules,
            self._choices,
            [Query(*pair) for pair in self._queries.items()],
            self._evidence,
            constraints,
            self._extended,
            self._intervals,
            self._conditions,
        )

    def read_marks(self) -> None:
        """Take the marks out of the bodies, and give each marked rule the place of its statement."""
        marks = self._atoms.by_signature(MARK, 1)
        if not (
            places := {m.literal: self._statements[m.symbol.arguments[0].number].location for m in marks}
        ):
            return

        def unmarked(body: tuple[int, ...]) -> tuple[int, ...]:
            return tuple([goal for goal in body if goal not in places])

        self._rules = [
            Rule(rule.heads, unmarked(rule.body), None, next(filter(None, map(places.get, rule.body)), None))
            for rule in self._rules
        ]
        self._extended = [rule._replace(body=unmarked(rule.body)) for rule in self._extended]
        self._constraints = list(map(unmarked, self._constraints))

    def make_choices(self) -> None:
        """Join each choice rule over outcomes, and the rules that read those, into probabilistic rules."""
        outcomes = self._outcomes()
        derived, rules, extended = {}, [], []
        for rule in self._rules:
            if len(rule.body) == 1 and rule.body[0] in outcomes:
                derived[rule.body[0]] = rule.heads[0]
            else:
                rules.append(rule)
        for other in self._extended:
            if type(other) is not ChoiceRule or outcomes.keys().isdisjoint(other.heads):
                extended.append(other)
                continue
            made: dict[int, Rule] = {}
            for outcome in other.heads:
                choice, index, statement = outcomes[outcome]
                heads = list(made[choice].heads) if choice in made else [NO_HEAD] * len(statement.heads)
                heads[index] = derived.get(outcome, NO_HEAD)  # a head that is a fact needs no rule
                made[choice] = Rule(tuple(heads), other.body, choice, statement.location)
            rules += [rule for rule in made.values() if any(rule.heads)]
        self._rules, self._extended = rules, extended

    def _outcomes(self) -> dict[int, tuple[int, int, Probabilistic]]:
        """The choice that each outcome atom belongs to, and its place there."""
        found, numbers = {}, dict[object, int]()
        for atom in self._atoms.by_signature(OUTCOME, 6):
            number, index, _, head, instance, values = atom.symbol.arguments
            statement = self._statements[number.number]
            assert type(statement) is Probabilistic
            key = number, instance, head if len(statement.heads) == 1 else None
            if key not in numbers:
                numbers[key] = self._new_choice(statement, values)
            found[atom.literal] = numbers[key], index.number, statement
        return found

    def _new_choice(self, statement: Probabilistic, values: Symbol) -> int:
        if (key := (statement.stand_ins or statement.labels, values)) not in self._chances:
            self._chances[key] = chances_of(statement, list(map(str, values.arguments)))
        distribution, interval = self._chances[key]
        if interval:
            self._intervals[len(self._choices)] = interval
        self._choices.append(distribution)
        return len(self._choices) - 1

    def fix_externals(self) -> None:
        """An external atom that no rule defines has the value that it was declared with."""
        if not (externals := self._observer.externals):
            return
        defined = {head for rule in (*self._rules, *self._extended) for head in rule.heads}
        for atom, value in externals.items():
            if atom not in defined and value == TruthValue.True_:
                self._rules.append(Rule((atom,), ()))
            elif atom not in defined and value == TruthValue.Free:
                self._extended.append(ChoiceRule((atom,), ()))

    def read_questions(self, atoms: SymbolicAtoms, monitor: Monitor) -> None:
        instances = sorted((atom.symbol, atom.is_fact) for atom in atoms.by_signature(ASKED, 3))
        for symbol, is_certain in instances:
            number, goal, given = symbol.arguments
            question = self._statements[number.number]
            assert type(question) is Question
            observed = list(self._observations(given, question.given, question))
            if question.goal:
                self._ask(list(self._observations(goal, question.goal, question)), observed)
            elif is_certain:
                self._evidence += observed
            else:
                raise InputError(
                    f"the body of this evidence rule is uncertain for {observed[0].name}\n"
                    "What is observed cannot depend on chance: use only certain literals in the body.",
                    question.location,
                )
        self._warn_of_unknown_predicates(monitor)

    def _observations(
        self, symbols: Symbol, literals: Sequence[Literal], question: Question
    ) -> Iterator[Observation]:
        for symbol, literal in zip(symbols.arguments, literals, strict=True):
            if symbol.type != SymbolType.Function or not symbol.name:
                raise InputError(f"{symbol} is not an atom, so it has no probability", question.location)
            yield Observation(str(symbol), self._atom(symbol), literal.value, question.location)

    def _ask(self, goal: list[Observation], given: list[Observation]) -> None:
        name = " | ".join(", ".join(map(_show, side)) for side in (goal, given) if side)
        if name not in self._queries:
            self._queries[name] = self._equal_to([tuple(o.atom if o.value else -o.atom for o in goal)])
            self._conditions |= {name: given} if given else {}

    def _warn_of_unknown_predicates(self, monitor: Monitor) -> None:
        known = {("-" * (not positive) + name, arity) for name, arity, positive in self._atoms.signatures}
        for question in (statement for statement in self._statements if type(statement) is Question):
            for literal in (*question.goal, *question.given):
                for name, arity in set(signatures(literal.atom)) - known:
                    message = f"no rule can derive {name}/{arity}, so it is false"
                    monitor.warn(message, question.location.at(name))

    def ask_about(self, shown: dict[Symbol, list[tuple[int, ...]]]) -> None:
        self._queries, self._conditions = {}, {}
        for symbol, bodies in sorted(shown.items()):
            if not (name := str(symbol)).startswith(HIDDEN):
                atom = self._equal_to(bodies)  # a term gets an atom of its own, to have its own name
                self._queries[name] = (
                    atom if str(self.symbols.get(atom)) == name else self._defined_by((atom,))
                )

    def _atom(self, symbol: Symbol) -> int:
        if (known := self._atoms[symbol]) and known.literal:
            return known.literal
        if (name := str(symbol)) not in self._underivable:
            self._underivable[name] = atom = self._defined_by()
            self.symbols[atom] = symbol
        return self._underivable[name]

    def _equal_to(self, bodies: list[tuple[int, ...]]) -> int:
        is_one_atom = len(bodies) == len(bodies[0]) == 1 and bodies[0][0] > 0
        return bodies[0][0] if is_one_atom else self._defined_by(*bodies)

    def _defined_by(self, *bodies: tuple[int, ...]) -> int:
        self._count += 1
        self._rules += [Rule((self._count,), body) for body in bodies]
        return self._count


def _show(literal: Observation) -> str:
    return literal.name if literal.value else f"not {literal.name}"
