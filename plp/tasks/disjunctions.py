"""Which heads of a disjunction are known to be false when it does not pick them."""

from functools import cached_property

from compile.source import Location
from plp.language.program import Clause, Program
from plp.language.terms import Indicator, Struct, Term, indicator, is_ground, variables
from plp.language.unification import rename, unify, variant_key

_Listing = tuple[int, int]  # the number of a list of heads, which its variants share, and a place in it
_Listings = dict[Term, set[_Listing]]  # for a head, the lists of heads that it is written in


class Disjunctions:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._numbers: dict[Term, int] = {}

    def is_only_source(self, location: Location | None) -> bool:
        """Whether every clause that can derive a head of this one lists the same heads.

        Grounding any of those heads then finds all the rules for each of the others.
        """
        clause = self._clauses.get(location)
        if clause is None or len({frozenset(variables(head)) for head in clause.heads}) > 1:
            return False
        return all(
            indicator(head) not in self._tables and self._listings(head) == {listing}
            for head, listing in self._listed(clause).items()
        )

    def _listed(self, clause: Clause) -> dict[Term, _Listing]:
        number = self._numbers.setdefault(variant_key(Struct("heads", clause.heads)), len(self._numbers))
        return {head: (number, place) for place, head in enumerate(clause.heads)}

    def _listings(self, head: Term) -> set[_Listing]:
        ground, general = self._heads[indicator(head)]
        found, fresh = set(ground.get(head, ())), rename(head)
        for other, listings in (general if is_ground(head) else ground | general).items():
            found |= listings if unify(fresh, other, {}) else set()
        return found

    @cached_property
    def _clauses(self) -> dict[Location | None, Clause]:
        return {part.location: part for part in self._program.parts if isinstance(part, Clause)}

    @cached_property
    def _tables(self) -> set[Indicator]:
        return {part.predicate for part in self._program.parts if not isinstance(part, Clause)}

    @cached_property
    def _heads(self) -> dict[Indicator, tuple[_Listings, _Listings]]:
        """By predicate, the ground heads and the others."""
        found: dict[Indicator, tuple[_Listings, _Listings]] = {}
        for clause in self._clauses.values():
            for head, listing in () if clause.is_question else self._listed(clause).items():
                ground, general = found.setdefault(indicator(head), ({}, {}))
                (ground if is_ground(head) else general).setdefault(head, set()).add(listing)
        return found
