"""Choosing among acts when the state of the world is known only by a basic assignment."""

from collections.abc import Iterator, Mapping
from typing import Literal, get_args

from bn.errors import BeliefError, located, unknown
from bn.models.assignment import BasicAssignment
from bn.sets.measures import Expectation, Utility
from bn.views.display import Sheet, Tabular, number_text

Criterion = Literal["pignistic", "lower", "upper"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


class Decision(Tabular, Mapping[str, Expectation]):
    """Maps each act to its expected utilities. Made by `decide`."""

    def __init__(self, expectations: Mapping[str, Expectation], criterion: Criterion) -> None:
        self._expectations, self.criterion = expectations, criterion

    @property
    def best(self) -> str:
        """The act with the greatest expectation under the criterion. A tie goes to the first."""
        return max(self, key=lambda act: getattr(self[act], self.criterion))

    @property
    def undominated(self) -> list[str]:
        """The acts whose upper expectation reaches every lower one, so that no other is surely better."""
        floor = max(expectation.lower for expectation in self.values())
        return [act for act in self if self[act].upper >= floor]

    def __getitem__(self, act: str) -> Expectation:
        return self._expectations[act]

    def __iter__(self) -> Iterator[str]:
        return iter(self._expectations)

    def __len__(self) -> int:
        return len(self._expectations)

    def _sheet(self) -> Sheet:
        verdicts = dict.fromkeys(self.undominated, "") | {
            self.best: f"best by the {self.criterion} expectation"
        }
        rows = [(act, *map(number_text, self[act]), verdicts.get(act, "dominated")) for act in self]
        return Sheet(("act", *Expectation._fields, ""), rows)

    def __repr__(self) -> str:
        return f"<Decision for {self.best}>"


def decide(
    belief: BasicAssignment, acts: Mapping[str, Utility], criterion: Criterion = "pignistic"
) -> Decision:
    """Weigh some acts against each other.

    Parameters:
        belief: what is known of the variables that the utilities depend on.
        acts: each act's utility, as `BasicAssignment.expected_utility` takes it.
        criterion: the expectation to maximise: "pignistic", "lower" (maximin) or "upper" (maximax).
    """
    if criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    if not isinstance(belief, BasicAssignment):
        raise BeliefError(f"a decision needs masses, as a BasicAssignment has, not {belief!r}")
    if not isinstance(acts, Mapping):
        raise BeliefError(f"the acts map each name to a utility, unlike {acts!r}")
    if not acts:
        raise BeliefError("there is no act to choose")
    expectations = {}
    for act, utility in acts.items():
        with located(f"act {act}"):
            expectations[act] = belief.expected_utility(utility)
    return Decision(expectations, criterion)
