"""Diminishing returns: when taking one decision can only lessen the gain from taking another.

That holds if, in each world, every gain comes with any one of some decisions, as in marketing, coverage
and the placing of sensors. The expected utility is then submodular.
"""

from backends.decisions.problem import Control, Problem
from compile.program.ground import GroundProgram, Rule
from compile.program.structure import components


def has_diminishing_returns(problem: Problem) -> bool:
    if problem.steers_evidence:
        return False
    if any(len(problem.whole.choices[choice].probabilities) > 1 for choice in problem.decisions):
        return False
    covers = _covers(problem.asking(term.atom for term in problem.terms), set(problem.decisions))
    return all(
        (term.atom if term.value > 0 else -term.atom) in covers or (term.scope and len(term.scope) == 1)
        for term in problem.terms
    )


def _covers(program: GroundProgram, decisions: set[int]) -> set[int]:
    """The literals that in each world are constant, or a disjunction of decisions."""
    steered, covers = Control(program, decisions).scopes, set[int]()

    def goals(rule: Rule) -> set[int]:
        return {goal for goal in rule.body if abs(goal) in steered}

    for component in components(program):
        rules = [rule for atom in component for rule in program.definitions.get(atom, ())]
        members, active = set(component), [r for r in rules if goals(r) or r.choice in decisions]
        if all(len(goals(r)) + (r.choice in decisions) == 1 and goals(r) - members <= covers for r in active):
            covers |= members
        is_conjunction = len(component) == len(active) == 1 and active[0].choice not in decisions
        if is_conjunction and all(-goal in covers for goal in goals(active[0])):
            covers.add(-component[0])
    return covers
