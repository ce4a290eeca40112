"""The boundary to clingo's solver. It sees only integers, so no text of the user's ever reaches it."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice

import clingo

from compile.program.ground import ChoiceRule, ExtendedRule, WeightRule

NormalRule = tuple[int, Sequence[int]]  # a head, or 0 for a constraint, and a body


class Solver:
    """A program over the atoms from 1, some of which are switches: free, unless they are assumed.

    Its models are cut down to the `shown` atoms.
    """

    def __init__(
        self,
        atom_count: int,
        rules: Iterable[NormalRule],
        switches: Sequence[int],
        shown: Collection[int],
        extended: Sequence[ExtendedRule] = (),
    ) -> None:
        # clasp's preprocessing of equivalences can lose a stable model of a disjunctive program.
        self._control = clingo.Control(["--warn=none", "--models=0", *["--eq=0"] * bool(extended)])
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
