"""Taking down the rules that clingo grounds."""

from collections.abc import Sequence

from compile.clingo import Symbol, TruthValue
from compile.errors import LimitError, PlpError
from compile.program.ground import ChoiceRule, DisjunctiveRule, ExtendedRule, Rule, WeightRule
from plp.grounding.asp.overflow import overflow
from plp.language.asp.scanning import MAX_INTEGER


class Observer:
    """Stops the grounder after so many rules. Its methods have the names that clingo calls."""

    def __init__(self, most: int) -> None:
        self.rules: list[Rule] = []
        self.extended: list[ExtendedRule] = []
        self.constraints: list[tuple[int, ...]] = []
        self.externals: dict[int, TruthValue] = {}
        self.failure: PlpError | None = None  # clingo raises only a copy, without its attributes
        self._most, self._count = most, 0

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._count += 1
        if self._count > self._most:
            self._stop(
                LimitError(
                    f"grounding has passed {self._most:,} rules, and may never end\n"
                    "clingo grounds the whole program, so each recursion needs a bound, as in X < 100.\n"
                    "If the program is only large, raise --max-growth."
                )
            )
        if len(head) == 1 and not choice:
            self.rules.append(Rule((head[0],), tuple(body)))
        elif choice:
            self.extended.append(ChoiceRule(tuple(head), tuple(body)))
        elif not head:
            self.constraints.append(tuple(body))
        elif len(heads := tuple(dict.fromkeys(head))) == 1:
            self.rules.append(Rule(heads, tuple(body)))
        else:
            self.extended.append(DisjunctiveRule(heads, tuple(body)))

    def weight_rule(
        self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        assert len(head) == 1 and not choice, "the grounder gives each aggregate an atom of its own"
        literals, weights = zip(*body, strict=True) if body else ((), ())
        if min(weights, default=1) <= 0 or sum(weights) > MAX_INTEGER:
            self._stop(overflow("the sum of an aggregate's weights overflows"))
        self.extended.append(WeightRule(head[0], literals, weights, lower_bound))

    def external(self, atom: int, value: TruthValue) -> None:
        self.externals[atom] = value

    def _stop(self, failure: PlpError) -> None:
        self.failure = failure
        raise RuntimeError


class ShowingObserver(Observer):
    """Also keeps what the program shows, each with the bodies that make it true."""

    def __init__(self, most: int) -> None:
        super().__init__(most)
        self.shown: dict[Symbol, list[tuple[int, ...]]] = {}

    def output_atom(self, symbol: Symbol, atom: int) -> None:
        self.output_term(symbol, [atom] if atom else [])

    def output_term(self, symbol: Symbol, condition: Sequence[int]) -> None:
        self.shown.setdefault(symbol, []).append(tuple(condition))
