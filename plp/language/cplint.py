"""What stands round an LPAD in cplint's files: its directives, its marks, and code that is meant for Prolog.

The labels themselves, as in `a:0.3 ; b:0.7`, need no frame: see `clauses.py`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from compile.errors import InputError
from compile.source import Location, Source
from plp.language.arithmetic import FUNCTIONS
from plp.language.builtins.control import REFUSE
from plp.language.clauses import to_clause
from plp.language.goals import calls
from plp.language.neighbours import ABDUCTION, STOP
from plp.language.printing import show
from plp.language.probabilities import HAS_VALUE
from plp.language.program import Clause, Part
from plp.language.reader import read_term
from plp.language.terms import (
    CONS,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    indicators,
    is_callable,
    join,
    split_sign,
)
from plp.language.terms import variables as variables_of
from plp.language.unification import substitute

LIBRARIES = ("pita", "pitaind", "mcintyre", "viterbi", "kbest", "cplint_util")
MARKS = ("abducible", "action", "map_query")  # prefix operators, once one of those is imported

_SCOPED = (":", 2)
_LIKE_LABELS = {("t", 1), (CONS, 2), *(function for function in FUNCTIONS if function[0].isalpha())}
_IGNORED = indicators(
    "pita/0 mc/0 viterbi/0 kbest/0 action/1 license/1 use_rendering/1 use_rendering/2 set_pitaind/2"
)
_BEGINNINGS, _ENDS = ("begin_lpad", "begin_plp", "cplint"), ("end_lpad", "end_plp", "end_cplint")
_OTHER_MEANINGS = ("single_var", "depth_bound")  # of cplint's settings, these change the answers
_Branch = Literal["taken", "waiting", "past"]  # one is being read, none has been yet, or one has been


class Frame:
    """Where the reading stands. `is_defined` says whether a predicate has been given a meaning by then."""

    def __init__(self, is_defined: Callable[[Indicator], bool]) -> None:
        self.is_imported = False
        self.is_inside = False  # between begin_lpad and end_lpad
        self._is_defined = is_defined
        self._conditionals: list[tuple[_Branch, Location]] = []
        self._random_names: dict[Indicator, Location] = {}

    @property
    def is_skipping(self) -> bool:
        return bool(self._conditionals) and self._conditionals[-1][0] != "taken"

    @property
    def is_prolog(self) -> bool:
        """Whether the clauses here are outside the LPAD, where they may only serve to draw a chart."""
        return self.is_imported and not self.is_inside

    def obey(self, directive: Term, location: Location) -> bool:
        """Whether the directive is the frame's, and so has been carried out."""
        match directive:
            case Struct(name="if", args=(test,)):
                self._conditionals.append((self._branch(test, self.is_skipping, location), location))
            case "else" | "endif" | Struct(name="elif", args=(_,)):
                if not self._conditionals:
                    raise InputError(f"this {indicator(directive)[0]} has no ':- if' before it", location)
                branch, opening = self._conditionals.pop()
                if directive != "endif":
                    (test,) = arguments(directive) or ("true",)
                    self._conditionals.append((self._branch(test, branch != "waiting", location), opening))
            case str() if directive in _BEGINNINGS + _ENDS and not self.is_skipping:
                self.is_inside = directive in _BEGINNINGS
            case Struct(name="set_pita" | "set_mc", args=(setting, value)) if not self.is_skipping:
                if setting in _OTHER_MEANINGS and value != "false":
                    raise InputError(f"cplint's setting {show(setting)} is not supported", location)
            case _:
                return self.is_skipping or (self.is_imported and indicator(directive) in _IGNORED)
        return True

    def finish(self) -> Iterator[Clause]:
        """The clauses that the frame implies: `size(Ball, S)` is another way to say `size(Ball) ~= S`."""
        if self._conditionals:
            raise InputError("this ':- if' has no ':- endif'", self._conditionals[-1][1])
        for (name, arity), location in self._random_names.items():
            if not self._is_defined((name, arity + 1)):
                args = tuple(Var(f"A{number}") for number in range(arity + 1))
                reading = Struct(HAS_VALUE, (compound(name, args[:-1]), args[-1]))
                yield Clause((Struct(name, args),), (reading,), location, args)

    def translated(self, clause: Clause) -> Clause:
        """The clause in plp's own terms."""
        if self.is_inside and clause.has_value and indicator(clause.heads[0]) == (HAS_VALUE, 2):
            self._random_names.setdefault(indicator(arguments(clause.heads[0])[0]), clause.location)
        if self.is_inside and len(clause.heads) > 1 and clause.variables:
            return _with_shared_blanks(clause)
        if not self.is_inside or len(clause.heads) != 1 or clause.labels:
            return clause
        match clause.heads[0]:
            case Struct(name="abducible", args=(_,)):
                raise InputError(ABDUCTION, clause.location)
            case Struct(name="map_query", args=(heads,)):
                return self.translated(_with_heads(clause, heads))
            case Struct(name="=>", args=(literal, worth)):
                return _with_heads(clause, Struct("utility", (literal, worth)))
            case Struct(name=":", args=(atom, label)):
                return _with_heads(clause, Struct("::", (label, atom)))
        return clause

    def in_place_of(self, error: InputError, span: Location) -> Clause:
        """What stands for a clause that cannot be read. Prolog's code is refused only if a query calls it."""
        if self.is_skipping:
            return Clause(("skipped",), (), span)
        try:
            head, variables, _ = read_term(Source("", span.text.partition(":-")[0]))
        except InputError:
            raise error from None
        if not (self.is_prolog and is_callable(head) and ":-" in span.text):
            raise error
        cause = f"this clause is for SWI-Prolog, and plp cannot read it from {error.location} on"
        stop = STOP.search(span.source.text, span.end - 1)  # a name in R or a dict's key may follow a dot
        whole = span._replace(end=stop.end()) if stop else span
        return Clause((head,), (Struct(REFUSE, (cause,)),), whole, variables)

    def _branch(self, test: Term, is_past: bool, location: Location) -> _Branch:
        return "past" if is_past else "taken" if self._holds(test, location) else "waiting"

    def _holds(self, test: Term, location: Location) -> bool:
        match test:
            case "true" | "fail" | "false":
                return test == "true"
            case Struct(name="\\+", args=(denied,)):
                return not self._holds(denied, location)
            case Struct(name="current_predicate", args=(Struct(name="/", args=(str(name), int(arity))),)):
                return self._is_defined((name, arity))
        raise InputError("':- if' takes only true, fail, current_predicate/1 and their negations", location)


def with_variable_labels(parts: list[Part], doubtful: Sequence[int], has_scopes: bool) -> list[Part]:
    """The parts, where `edge(X,Y):P :- ...` has the probability P, unless it puts the goal P in a scope.

    `doubtful` has the positions of the clauses that `may_have_label`.
    """
    clauses = [part for part in parts if isinstance(part, Clause)]
    asked = (arguments(clause.heads[0])[0] for clause in clauses if clause.is_question)
    called = {indicator(goal) for goal, _ in calls([*asked, *(g for clause in clauses for g in clause.body)])}
    heads = (split_sign(head)[0] for clause in clauses if not may_have_label(clause) for head in clause.heads)
    has_scopes = has_scopes or _SCOPED in called or _SCOPED in map(indicator, heads)
    parts = list(parts)
    for position in doubtful:
        clause = parts[position]
        assert isinstance(clause, Clause)
        atom, label = arguments(clause.heads[0])
        goals = (arguments(g)[1] if indicator(g) == _SCOPED else g for g, _ in calls(clause.body))
        if label not in goals and is_callable(atom) and (indicator(atom) in called or not has_scopes):
            parts[position] = _with_heads(clause, Struct("::", (label, atom)))
    return parts


def may_have_label(clause: Clause) -> bool:
    """Whether its head has a colon, and then what could be either a goal or a probability."""
    match clause.heads, clause.labels:
        case (Struct(name=":", args=(_, last)),), ():
            return not is_callable(last) or indicator(last) in _LIKE_LABELS
    return False


def _with_shared_blanks(clause: Clause) -> Clause:
    """In `roll(1,_):0.5 ; roll(2,_):0.5`, a `_` that all heads have in one place is one variable.

    A call binds only one of them, and cplint then finds the choice by unification.
    """
    if len({*map(indicator, clause.heads)}) > 1:
        return clause
    columns = zip(*map(arguments, clause.heads), strict=True)
    blanks = (column for column in columns if all(type(arg) is Var and arg.name == "_" for arg in column))
    same = {
        blank: column[0] for column in blanks for blank in variables_of(*column) if blank is not column[0]
    }
    heads = tuple(substitute(head, same) for head in clause.heads)
    return replace(clause, heads=heads, variables=tuple(v for v in clause.variables if v not in same))


def _with_heads(clause: Clause, heads: Term) -> Clause:
    term = Struct(":-", (heads, join(",", clause.body))) if clause.body else heads
    return to_clause(term, clause.variables, clause.location)
