"""The most probable minimal proofs of a query."""

from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from compile.program.ground import GroundProgram
from plp.tasks.explanation.goals import GoalGraph
from plp.tasks.explanation.implicants import best_implicants
from plp.tasks.explanation.picks import OutOfBudget, Pick, Picks, chance, prior, useful_picks
from plp.tasks.explanation.regression import Regression

# Steps of work. A million take a second or two.
REGRESSION_STEPS, STEPS_FOR_A_PROOF = 300_000, 5_000
FEW_STEPS, MANY_STEPS = 50_000, 5_000_000  # for a decision diagram
STEPS_FOR_A_RULE = 1_000  # of a chain, whose diagram is linear


class Found(NamedTuple):
    proofs: list[Picks]
    is_best: bool  # if not, they do make the query true, but may be neither minimal nor the most probable


def best_proofs(program: GroundProgram, query: int, wanted: int) -> Found:
    """The `wanted` best proofs, in a stratified program that has no sure or impossible outcome.

    If every minimal proof is a derivation, these are searched, however wide the program. Otherwise a proof
    may go by cases, as `b, c` does for `q :- a, b. q :- \\+a, c.`, and a decision diagram finds those.
    """
    graph, useful, derivations = GoalGraph(program, query), useful_picks(program, query), list[Picks]()

    def derive() -> bool:
        search = Regression(program, graph).derivations(REGRESSION_STEPS + STEPS_FOR_A_PROOF * wanted)
        with suppress(OutOfBudget):
            derivations.extend(islice((proof for proof in search if prior(program, proof)), wanted))
            return True
        return False

    is_plain = not graph.negates_a_cycle and all(_is_one_sided(program, picks) for picks in useful.values())
    if is_plain and derive():
        return Found(derivations, True)
    for causes_on_top, budget in _attempts(program):
        with suppress(OutOfBudget):
            return Found(best_implicants(program, query, useful, wanted, causes_on_top, budget), True)
    if not is_plain:
        derive()
    return Found(derivations, False)


def _attempts(program: GroundProgram) -> list[tuple[bool, int]]:
    """Whether causes come before their effects, and the steps. That suits tables, and the reverse chains."""
    for_a_chain = min(8 * FEW_STEPS + STEPS_FOR_A_RULE * len(program.rules), MANY_STEPS)
    quick = [(False, FEW_STEPS), (True, FEW_STEPS), (False, for_a_chain)]
    return list(dict.fromkeys([*quick, (True, 2 * MANY_STEPS), (False, MANY_STEPS)]))


def _is_one_sided(program: GroundProgram, picks: Collection[Pick]) -> bool:
    """Whether the picks of a choice have costs that add up, and can all fail together."""
    return len(picks) == 1 or (all(pick.holds for pick in picks) and chance(program, picks) < 1)
