"""The ways to a query's minimal proofs, raced.

Both functions take a stratified program with one query, no evidence, and no sure or impossible outcome.
"""

from contextlib import suppress
from itertools import islice

from backends import derivations
from backends.proofs import Pick, Proofs, Wanted
from backends.race import Allowance, Entry, NoWinner, race
from backends.sdd import implicants
from compile.collector import no_collection
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

STAGE, SEARCH = "proofs", "a search of the derivations"
# The search finds a few proofs at once if at all, but its cost grows with the square of their number.
FEW_PROOFS, PACE_FOR_FEW, PACE_FOR_MANY, HEAD_START = 1_000, 0.6, 4.0, 0.1
# In seconds: for the best proofs, and then for each attempt at any.
PATIENCE, PATIENCE_FOR_A_LITERAL, PATIENCE_FOR_A_PROOF, LAST_RESORT = 12.0, 5e-5, 1e-4, 1.0
SPARE = 100  # derivations that those attempts add, since many prove not to be minimal


def best_proofs(program: GroundProgram, wanted: Wanted, monitor: Monitor) -> Proofs:
    """The wanted proofs, or else the best derivations that are found in time, which say that they are."""
    graph, searched = derivations.GoalGraph(program), list[frozenset[Pick]]()

    def search(within: Monitor) -> Proofs:
        searched.extend(islice(derivations.cheapest(graph, wanted, within), wanted.most))
        is_all = len(searched) < wanted.most and wanted == Wanted(wanted.most)
        return Proofs.of(program, searched)._replace(
            total=len(searched) if is_all else None, is_searched=True
        )

    ways = implicants.entries(program, wanted)
    if graph.is_complete:
        pace = PACE_FOR_FEW if wanted.most <= FEW_PROOFS else PACE_FOR_MANY
        ways = [
            Entry(SEARCH, search, pace=pace),
            *(way._replace(start=way.start + HEAD_START) for way in ways),
        ]
    more = PATIENCE_FOR_A_LITERAL * program.literal_count
    with no_collection():
        with suppress(NoWinner):
            patience = PATIENCE + more + PATIENCE_FOR_A_PROOF * min(wanted.most, 1e5)
            return race(ways, Allowance(monitor, patience), STAGE)[1]
        for method in [derivations.cheapest] * (not graph.is_complete) + [derivations.promising]:
            with suppress(LimitError):
                if len(searched) < wanted.most:
                    found = method(graph, wanted, Allowance(monitor, LAST_RESORT + more))
                    searched.extend(islice(found, wanted.most + SPARE))
    return _best_of(program, searched, wanted)._replace(is_best=False)


def proof_count(program: GroundProgram, monitor: Monitor, seconds: float) -> int | None:
    """How many minimal proofs there are, if so much work will tell."""
    with no_collection(), suppress(NoWinner):
        return race(implicants.entries(program, Wanted(1)), Allowance(monitor, seconds), STAGE)[1].total
    return None


def _best_of(program: GroundProgram, found: list[frozenset[Pick]], wanted: Wanted) -> Proofs:
    least = [proof for proof in dict.fromkeys(found) if not any(other < proof for other in found)]
    proofs = Proofs.of(program, least)
    chances = {proof: proofs.probability(row) for row, proof in enumerate(least)}
    kept = [proof for proof, chance in chances.items() if chance and chance >= wanted.min_probability]
    return Proofs.of(program, sorted(kept, key=chances.__getitem__, reverse=True)[: wanted.most])
