"""A ground program as text that plp and ProbLog both read back to the same answers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from math import inf

from compile.program.ground import NO_HEAD, GroundProgram, Query, Rule
from compile.source import Source
from plp.language.dialect import PROBLOG_BUILTINS, fresh_prefix
from plp.language.goals import CONTROL
from plp.language.operators import INFIX
from plp.language.printing import ARGUMENT, show, show_fraction
from plp.language.reader import read_term
from plp.language.terms import Term, indicator, is_ground, split_sign, variables
from plp.language.unification import substitute

_BUILTIN_NAMES = {name for name, _ in PROBLOG_BUILTINS}


def write_ground(program: GroundProgram) -> str:
    return "".join(f"{line}\n" for line in _Writer(program).lines())


class _Writer:
    def __init__(self, program: GroundProgram) -> None:
        self._program = program
        used = dict.fromkeys([*program.definitions, *program.targets])
        own = {atom: name for atom in used if (name := program.names.get(atom))}
        self._prefix = fresh_prefix([*own.values(), *(query.name for query in program.queries)])
        self._numbers = count(1)
        self._names = {atom: self._definable(name) for atom, name in own.items()}
        self._atoms = {name: atom for atom, name in self._names.items()}
        self._aliases: list[str] = []
        self._unasked: set[int] = set()  # atoms that only stand for a query which is a negated literal

    def lines(self) -> Iterator[str]:
        program = self._program
        asked = [self._asked(query) for query in program.queries]
        for observation in program.evidence:
            if observation.atom not in self._names:
                self._asked(Query(observation.name, observation.atom))
        yield from self._rules()
        for atom in dict.fromkeys(program.targets):
            if atom not in program.definitions and atom in self._names:
                yield f"{self._name(atom)} :- fail."
        yield from self._aliases
        yield from (f":- {self._name(atom)}." for atom in program.constraints)
        yield from (f"evidence({self._name(e.atom)},{str(e.value).lower()})." for e in program.evidence)
        yield from (f"query({goal})." for goal in asked)

    def _rules(self) -> Iterator[str]:
        """In text each clause is a choice of its own, so a choice that rules share becomes a clause apart."""
        unasked = self._unasked.difference(self._names)
        rules = _in_written_order([rule for rule in self._program.rules if rule.heads[0] not in unasked])
        uses = Counter(rule.choice for rule in rules)
        shared: dict[int, list[str]] = {}
        for rule in rules:
            heads = {place: self._name(head) for place, head in enumerate(rule.heads) if head != NO_HEAD}
            body = self._body(rule)
            if rule.choice is None:
                yield _clause(heads[0], body)
            elif uses[rule.choice] == 1:
                yield _clause(self._disjunction(rule.choice, heads), body)
            else:
                if rule.choice not in shared:
                    name = f"{self._prefix}choice{len(shared) + 1}"
                    shared[rule.choice] = [f"{name}({place + 1})" for place in range(len(rule.heads))]
                    yield _clause(self._disjunction(rule.choice, dict(enumerate(shared[rule.choice]))), ())
                yield from (
                    _clause(head, [*body, shared[rule.choice][place]]) for place, head in heads.items()
                )

    def _disjunction(self, choice: int, heads: dict[int, str]) -> str:
        chances = self._program.choices[choice].probabilities
        return "; ".join(f"{show_fraction(chances[place])}::{head}" for place, head in heads.items())

    def _body(self, rule: Rule) -> list[str]:
        return [self._name(atom) if atom > 0 else f"\\+{self._name(-atom)}" for atom in rule.body]

    def _name(self, atom: int) -> str:
        if atom not in self._names:
            self._names[atom] = f"{self._prefix}atom{next(self._numbers)}"
        return self._names[atom]

    def _asked(self, query: Query) -> str:
        """The literal to ask about: the query as it was written, wherever that is possible."""
        if self._program.names.get(query.atom) == query.name:
            return self._names[query.atom]
        goal = _parsed(query.name)
        atom, positive = split_sign(goal)
        if is_ground(atom) and indicator(atom) not in CONTROL and not _is_comparison(atom):
            name = self._definable(show(atom, ARGUMENT))
            if not positive and self._atoms.get(name) and self._negates(query.atom, self._atoms[name]):
                self._unasked.add(query.atom)
                return f"\\+{name}"
            if name not in self._atoms:
                return self._define(name, query.atom, positive)
        # ProbLog asks only about literals, so anything else is shown inside an atom.
        shown = substitute(goal, dict.fromkeys(variables(goal), f"{self._prefix}any"))
        return self._define(
            f"{self._prefix}goal{next(self._numbers)}({show(shown, ARGUMENT)})", query.atom, True
        )

    def _define(self, name: str, atom: int, positive: bool) -> str:
        """Give a new name to an atom or to its negation, and return the literal that stands for the atom."""
        self._atoms[name] = atom if positive else NO_HEAD
        if positive and atom not in self._names:
            self._names[atom] = name
        else:
            self._aliases.append(_clause(name, [self._name(atom) if positive else f"\\+{self._name(atom)}"]))
        return name if positive else f"\\+{name}"

    def _negates(self, atom: int, other: int) -> bool:
        bodies, other_bodies = (
            [(rule.body, rule.choice) for rule in self._program.definitions.get(a, ())] for a in (atom, other)
        )
        fact = [((), None)]
        return bodies == [((-other,), None)] or (bodies, other_bodies) in ((fact, []), ([], fact))

    def _definable(self, name: str) -> str:
        """ProbLog lets no program define its built-ins."""
        is_builtin = name.partition("(")[0] in _BUILTIN_NAMES and indicator(_parsed(name)) in PROBLOG_BUILTINS
        return f"{self._prefix}own_{name}" if is_builtin else name


def _in_written_order(rules: list[Rule]) -> list[Rule]:
    """The rules by the places of their clauses. Those that have no place come last."""
    sources: dict[Source, int] = {}

    def place(rule: Rule) -> tuple[float, int]:
        if rule.location is None:
            return inf, 0
        return sources.setdefault(rule.location.source, len(sources)), rule.location.start

    return sorted(rules, key=place)


def _is_comparison(atom: Term) -> bool:
    return indicator(atom)[0] in INFIX and indicator(atom) in PROBLOG_BUILTINS


def _parsed(name: str) -> Term:
    return read_term(Source("<atom>", name))[0]


def _clause(head: str, body: Sequence[str]) -> str:
    return f"{head} :- {', '.join(body)}." if body else f"{head}."
