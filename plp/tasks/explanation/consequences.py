"""What follows from a proof's picks, rule by rule, whatever the other choices do."""

from collections.abc import Callable

from compile.program.ground import GroundProgram, Rule
from compile.program.structure import body_atoms, components
from plp.tasks.explanation.picks import Pick, Picks


class Consequences:
    """`known` has the literals that hold, and `reasons` a rule for each of those that is positive.

    An atom is `touched` if it depends on a choice that the proof speaks of.
    """

    def __init__(self, program: GroundProgram, query: int, proof: Picks) -> None:
        self.known: set[int] = set()
        self.reasons: dict[int, Rule] = {}
        self.touched: set[int] = set()
        self.picks: dict[int | None, list[Pick]] = {}
        self._program = program
        for pick in proof:
            self.picks.setdefault(pick.choice, []).append(pick)
        for component in components(program, [query]):
            self._settle(component)

    def may_pick(self, rule: Rule, atom: int) -> bool:
        return atom in self._heads_left(rule)

    def must_pick(self, rule: Rule, atom: int) -> bool:
        return self._heads_left(rule) == {atom}

    def _heads_left(self, rule: Rule) -> set[int | None]:
        if rule.choice is None:
            return {*rule.heads}
        chances, picks = self._program.choices[rule.choice], self.picks.get(rule.choice, [])
        if picks and picks[0].holds:
            return {rule.heads[picks[0].outcome]}
        denied = {pick.outcome for pick in picks}
        outcomes = enumerate(zip((*rule.heads, None), (*chances.probabilities, chances.rest), strict=True))
        return {head for index, (head, chance) in outcomes if chance and index not in denied}

    def _settle(self, component: list[int]) -> None:
        program, known = self._program, self.known
        reasons = self._least(component, self.must_pick, known.__contains__)
        possible = self._least(component, self.may_pick, lambda literal: -literal not in known)
        self.reasons |= reasons
        known.update(reasons, [-atom for atom in component if atom not in possible])
        for atom in component:
            is_picked = any(rule.choice in self.picks for rule in program.definitions.get(atom, ()))
            if is_picked or not self.touched.isdisjoint(body_atoms(program, atom)):
                self.touched.update(component)
                break

    def _least(
        self, component: list[int], picks: Callable[[Rule, int], bool], holds: Callable[[int], bool]
    ) -> dict[int, Rule]:
        """The atoms that can be derived, each with the rule that does so first."""
        members, ready, waiting = set(component), [], dict[int, list[tuple[int, Rule, set[int]]]]()
        for atom in component:
            for rule in self._program.definitions.get(atom, ()):
                if all(goal in members or holds(goal) for goal in rule.body) and picks(rule, atom):
                    missing = members.intersection(rule.body)
                    ready += [] if missing else [(atom, rule)]
                    for goal in missing:
                        waiting.setdefault(goal, []).append((atom, rule, missing))
        found: dict[int, Rule] = {}
        for atom, rule in ready:
            found.setdefault(atom, rule)
            for head, reader, missing in waiting.pop(atom, ()):
                missing.remove(atom)
                ready += [] if missing else [(head, reader)]
        return found
