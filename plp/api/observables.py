"""The atoms on which a compiled program takes evidence, by the names that the user knows them under."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from backends.model import UNOBSERVED
from compile.errors import InputError
from compile.program.ground import GroundProgram, Observation
from plp.language.asking import read_goal
from plp.language.printing import show
from plp.language.program import Program
from plp.language.python import values
from plp.language.terms import Term, arguments, is_ground, split_sign
from plp.language.unification import unify

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

FALSE_ANYWAY, IRRELEVANT = -1, -2  # in place of the place of an atom that the ground program lacks


class Observables:
    """`names` starts with the `usual` ones: those that were `declared`, and then the program's own evidence.

    The queries follow, since they may be observed too.
    """

    def __init__(self, watched: Program, grounded: GroundProgram, declared: Sequence[str]) -> None:
        self._patterns = [read_goal(text, "<observable>")[0] for text in declared]
        self._constants = set(watched.constants if declared else ())
        self._own = grounded.evidence
        atoms = dict(grounded.queries) | {observation.name: observation.atom for observation in self._own}
        instances = dict.fromkeys(self._instances([q.name for q in grounded.queries]))
        usual = instances | dict.fromkeys(e.name for e in self._own)
        self.declared, self.usual = len(instances), len(usual)
        self.names = list(usual | dict.fromkeys(atoms))
        self.atoms = [atoms[name] for name in self.names]
        self._places = {name: place for place, name in enumerate(self.names)}

    def find(self, text: str) -> tuple[int, bool] | None:
        """The place of a literal's atom, or `FALSE_ANYWAY`, and its sign. None if it is not observable."""
        text = str(text) if isinstance(text, values.Term) else text
        if not isinstance(text, str):
            raise InputError(f"evidence is named by its atom's text, not by {text!r}")
        if text in self._places and not text.startswith("\\+"):
            return self._places[text], True
        literal = read_goal(text, "<evidence>")[0]
        atom, positive = split_sign(literal)
        for goal, sign in (atom, positive), (literal, True):
            if (name := show(goal)) in self._places:
                return self._places[name], sign
        if not is_ground(atom):
            raise InputError(f"evidence must be ground, but {show(atom)} has a variable")
        # An instance over the constants would have been listed if it could be true. Others may not be.
        is_covered = any(unify(pattern, atom, {}) for pattern in self._patterns)
        return (
            (FALSE_ANYWAY, positive) if is_covered and self._constants.issuperset(arguments(atom)) else None
        )

    def matrix(
        self, found: Sequence[tuple[int, bool]], values: Floats, places: Sequence[int]
    ) -> tuple[Evidence, Any]:
        """The evidence on these places, and which rows contradict themselves or the program.

        `values` has a column of 1, 0 or NaN for each literal that was `found`. A row replaces the program's
        own evidence on the atoms that it observes.
        """
        import numpy as np

        columns, signs = np.array(found, int).reshape(-1, 2).T
        seen = np.zeros((2, len(values), len(self.names) + 2), bool)  # as false, and as true
        for side in 0, 1:
            np.logical_or.at(seen[side].T, columns, (values == (signs == side)).T)
        own = np.zeros((2, 1, len(self.names) + 2), bool)
        own[[int(e.value) for e in self._own], 0, [self._places[e.name] for e in self._own]] = True
        false, true = np.where(seen.any(axis=0), seen, own)
        impossible = (false & true)[:, :IRRELEVANT].any(axis=1) | true[:, FALSE_ANYWAY]
        return np.where(true | false, true, UNOBSERVED)[:, places].astype(np.int8), impossible

    def fixed(self, places: Collection[int]) -> list[Observation]:
        """The program's own evidence on the other places."""
        return [
            Observation(name, atom, value)
            for name, atom, value, _ in self._own
            if self._places[name] not in places
        ]

    def in_force(self, given: Mapping[str, bool]) -> list[Observation]:
        """The given evidence, and the program's own that it does not replace."""
        literals = [(split_sign(read_goal(text, "<evidence>")[0]), value) for text, value in given.items()]
        new = [Observation(show(atom), 0, value == positive) for (atom, positive), value in literals]
        replaced = {observation.name for observation in new}
        return new + [observation for observation in self._own if observation.name not in replaced]

    def _instances(self, names: list[str]) -> Iterable[str]:
        known, terms = set(names), dict[str, Term]()
        for pattern in self._patterns:
            if (text := show(pattern)) in known:
                yield text
                continue
            terms = terms or {name: read_goal(name, "<observable>")[0] for name in names}
            yield from (name for name, term in terms.items() if unify(pattern, term, {}))
