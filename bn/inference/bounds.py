"""Fagin-Halpern conditioning: the envelope of the conditional probabilities that an assignment allows."""

from bn.inference.sweep import Survival
from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.masses import Mass, Weight, as_mass, wide_floats
from bn.sets.subset import Configuration, SetLike, decode, encode, values_by_name
from bn.views.display import Sheet, Tabular, interval_text, set_text


class Bounds(Tabular):
    """The least and greatest conditional probability of any event. Made by `condition`."""

    def __init__(self, inside: Survival, surviving: Survival) -> None:
        # With E the evidence, inside.belief(A) is Bel(A ∩ E) and surviving.plausibility(A) is Pl(A ∩ E).
        self._inside, self._surviving = inside, surviving
        self._frame = surviving.frame

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        return values_by_name(self._frame.variables)

    def belief(self, event: SetLike) -> Mass:
        """Bel(A ∩ E) / (Bel(A ∩ E) + Pl(Aᶜ ∩ E)), or 1 if nothing speaks against A."""
        return self._interval(encode(self._frame, event))[0]

    def plausibility(self, event: SetLike) -> Mass:
        """1 less the belief of the complement."""
        return self._interval(encode(self._frame, event))[1]

    def intervals(self) -> dict[Configuration, tuple[Mass, Mass]]:
        """The bounds of each value, or of each configuration if there are several variables."""
        values = decode(self._frame, self._frame.whole)
        return {value: self._interval(bitsets.of([index])) for index, value in enumerate(values)}

    def _interval(self, event: Bitset) -> tuple[Mass, Mass]:
        rest = bitsets.complement(event, self._frame.size)
        with wide_floats():
            against, support = self._surviving.plausibility(rest), self._surviving.plausibility(event)
            if not against or not support:
                decided = as_mass(support / (support + against))
                return decided, decided
            # The upper bound is a quotient of its own, since 1 - x would lose a small one.
            return _share(self._inside.belief(event), against), _share(support, self._inside.belief(rest))

    def _sheet(self) -> Sheet:
        singletons = (bitsets.of([index]) for index in range(self._frame.size))
        rows = [(set_text(self._frame, one), interval_text(*self._interval(one))) for one in singletons]
        return Sheet((", ".join(self._frame.names), "[Bel, Pl]"), rows)

    def __repr__(self) -> str:
        return f"<Bounds on {', '.join(self._frame.names)}>"


def _share(part: Weight, other: Weight) -> Mass:
    return as_mass(part / (part + other))
