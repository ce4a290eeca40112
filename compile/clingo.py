"""The boundary to clingo, and the only module that imports it.

Loading clingo takes longer than a small query, so import this module only where it is first needed.

`Solver` is clasp. It sees only integers, so no text of the user's ever reaches it:

    solver = Solver(2, rules=[(2, [-1])], switches=[1], shown=[1, 2])
    solver.models(assumptions=[-1], most=5)  # [frozenset({2})]

`Grounder` is gringo. It reads text, and hands each ground rule to an observer:

    grounder = Grounder(observer)
    grounder.add("{ a(1..3) }.")
    grounder.ground()

`parse` gives the syntax trees of such a text. Trees and symbols keep clingo's own types.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from clingo import Control, MessageCode, Number, Symbol, SymbolicAtoms, SymbolType, TruthValue, ast

from compile.program.ground import ChoiceRule, ExtendedRule, WeightRule

__all__ = [
    "ClingoError",
    "Grounder",
    "NormalRule",
    "Number",
    "Optimiser",
    "Solver",
    "Symbol",
    "SymbolType",
    "SymbolicAtoms",
    "TruthValue",
    "Unfinished",
    "ast",
    "parse",
]

NormalRule = tuple[int, Sequence[int]]  # a head, or 0 for a constraint, and a body

_ALL_MESSAGES = 2**32 - 1  # By default clingo falls silent after 20, even if they are all the same.


class Solver:
    """A program over the atoms from 1, some of which are switches: free, unless they are assumed.

    Its models are cut down to the `shown` atoms. The `options` are those of clasp's command line.
    """

    def __init__(
        self,
        atom_count: int,
        rules: Iterable[NormalRule],
        switches: Sequence[int],
        shown: Collection[int],
        extended: Sequence[ExtendedRule] = (),
        options: Sequence[str] = (),
    ) -> None:
        # clasp's preprocessing of equivalences can lose a stable model of a disjunctive program.
        self._control = Control(["--warn=none", "--models=0", *["--eq=0"] * bool(extended), *options])
        self._shown = shown
        with self._control.backend() as backend:
            for _ in range(atom_count):  # a new program numbers its atoms from 1, too
                backend.add_atom()
            backend.add_rule(switches, choice=True)
            for head, body in rules:
                backend.add_rule([head] if head else [], body)
            for rule in extended:
                if isinstance(rule, WeightRule):
                    terms = list(zip(rule.body, rule.weights, strict=True))
                    backend.add_weight_rule(rule.heads, rule.bound, terms)
                else:
                    backend.add_rule(rule.heads, rule.body, choice=isinstance(rule, ChoiceRule))

    def models(self, assumptions: Sequence[int], most: int) -> list[frozenset[int]]:
        """Up to so many of the stable models in which these literals hold."""
        with self._control.solve(assumptions, yield_=True) as found:
            return [frozenset(filter(model.is_true, self._shown)) for model in islice(found, most)]


class Optimiser(Solver):
    """Finds cheapest models by refuting cores of the costs, which is quick where few of them must be paid."""

    def __init__(
        self,
        atom_count: int,
        rules: Iterable[NormalRule],
        switches: Sequence[int],
        shown: Collection[int],
        extended: Sequence[ExtendedRule],
        costs: Sequence[tuple[int, int]],
    ) -> None:
        """Each cost is an atom, and what it costs to be true."""
        options = ["--opt-strategy=usc,oll,disjoint,stratify", "--configuration=trendy"]
        super().__init__(atom_count, rules, switches, shown, extended, options)
        with self._control.backend() as backend:
            backend.add_minimize(0, costs)

    def cheapest(self, most: int | None, conflicts: int) -> frozenset[int] | None:
        """A model of least cost, or None if all cost more than `most`. It may raise `Unfinished`."""
        settings: Any = self._control.configuration.solve
        settings.opt_mode, settings.solve_limit = "opt" if most is None else f"opt,{most}", str(conflicts)
        found = None
        with self._control.solve(yield_=True) as models:
            for model in models:
                found = frozenset(filter(model.is_true, self._shown))
            if not models.get().exhausted:
                raise Unfinished
        return found

    def forbid(self, counts: Iterable[tuple[int, Sequence[int]]]) -> None:
        """Rule out the models in which each of these lists has at least so many true atoms."""
        with self._control.backend() as backend:
            reached = []
            for least, atoms in counts:
                reached.append(backend.add_atom())
                backend.add_weight_rule(reached[-1:], least, [(atom, 1) for atom in atoms])
            backend.add_rule([], reached)


class Unfinished(Exception):
    """A search has used up its conflicts."""


class ClingoError(Exception):
    """clingo has rejected a text. The argument is its first complaint, in its own words."""


class Grounder:
    """A grounder whose rules go to the observer, and to no solver. It has some of clingo's `Observer`."""

    def __init__(self, observer: object = None) -> None:
        errors: list[str] = []
        remarks: dict[str, None] = {}

        def log(code: MessageCode, text: str) -> None:
            if code == MessageCode.RuntimeError:
                errors.append(text)
            else:
                remarks[text] = None

        self._errors = errors
        self.remarks: Collection[str] = remarks  # clingo's warnings so far, each once
        self._control = Control(logger=log, message_limit=_ALL_MESSAGES)
        self._control.register_observer(observer, replace=True)  # type: ignore[arg-type]

    @property
    def atoms(self) -> SymbolicAtoms:
        """The atoms that have been grounded, with the integers by which the observer knows them."""
        atoms = self._control.symbolic_atoms
        vars(atoms).update(owner=self._control)  # whose memory they would otherwise outlive
        return atoms

    def add(self, text: str) -> None:
        with self._explained():
            self._control.add("base", [], text)

    def ground(self, functions: object = None) -> None:
        """A term `@f(X)` calls the method `f` of `functions`."""
        with self._explained():
            self._control.ground([("base", [])], functions)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """clingo's exception says only that something failed. The cause has gone to the logger."""
        try:
            yield
        except RuntimeError as failure:
            raise ClingoError(self._errors[0] if self._errors else str(failure)) from None


def parse(text: str) -> list[ast.AST]:
    """The statements of a text that is known to be free of syntax errors."""
    found: list[ast.AST] = []
    ast.parse_string(text, found.append, logger=lambda _, __: None)
    return found[1:]  # clingo starts every text with "#program base."
