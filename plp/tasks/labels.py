"""The outcomes of a ground program's choices, in the user's own atoms."""

from collections import Counter
from functools import cached_property

from compile.graphs.components import reachable
from compile.program.ground import GroundProgram, Rule

MAX_GOALS = 6


class Labels:
    """Names for atoms and outcomes, even those that have none.

    Grounding makes up nameless atoms for negated heads, for the library's draws and for inner goals.
    """

    def __init__(self, program: GroundProgram) -> None:
        self._program = program
        self._outcomes: dict[int, dict[tuple[int, int], str]] = {}
        self._uses = Counter[str]()

    def is_shown(self, atom: int) -> bool:
        """Whether a reader needs to see the atom, because it has a name or is left to chance."""
        rules = self._program.definitions.get(atom, ())
        return atom in self._program.names or any(rule.choice is not None for rule in rules)

    def literal(self, literal: int) -> str:
        name = self._program.names.get(abs(literal)) or self._role(abs(literal))
        return name if literal > 0 else f"\\+{name}"

    def outcome(self, rule: Rule, index: int, with_body: bool = False) -> str:
        """The outcome's head, with as much of its rule as tells it from every other outcome."""
        assert rule.choice is not None
        if (head := rule.heads[index]) not in self._outcomes:
            self._outcomes[head] = self._label_outcomes(head)
        label = self._outcomes[head][rule.choice, index]
        return self._rule(label, rule) if with_body and label == self.literal(head) else label

    def wrapper(self, atom: int) -> int | None:
        """The user's atom that a nameless one causes, or minus the one that it inhibits."""
        reader = self._readers.get(atom, 0)
        return reader if abs(reader) in self._program.names else None

    def _label_outcomes(self, head: int) -> dict[tuple[int, int], str]:
        rules: dict[tuple[int, int], Rule] = {}
        for rule in self._program.definitions[head]:
            for index, other in enumerate(rule.heads):
                if other == head and rule.choice is not None:
                    rules.setdefault((rule.choice, index), rule)
        name = self.literal(head)
        texts = {key: self._rule(name, rule) if len(rules) > 1 else name for key, rule in rules.items()}
        repeats = Counter(texts.values())
        for key, text in texts.items():
            if repeats[text] > 1 and (location := rules[key].location):
                text = f"{text} (line {location.line})"
            self._uses[text] += 1
            texts[key] = text if self._uses[text] == 1 else f"{text} #{self._uses[text]}"
        return texts

    def _rule(self, head: str, rule: Rule) -> str:
        goals = [self.literal(goal) for goal in rule.body if abs(goal) in self._program.names][:MAX_GOALS]
        goals += ["..."] * (len(goals) < len(rule.body))
        return f"{head} :- {', '.join(goals)}" if goals else head

    def _role(self, atom: int) -> str:
        names = self._program.names
        if wrapper := self.wrapper(atom):
            return f"({'a cause' if wrapper > 0 else 'an inhibitor'} of {names[abs(wrapper)]})"
        above = reachable([atom], lambda other: [abs(self._readers.get(other, 0))])
        return f"(a draw for {next((names[other] for other in above if other in names), 'the query')})"

    @cached_property
    def _readers(self) -> dict[int, int]:
        return {
            abs(goal): max(rule.heads) if goal > 0 else -max(rule.heads)
            for rule in self._program.rules
            for goal in rule.body
        }
