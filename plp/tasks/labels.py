"""The outcomes of a ground program's choices, in the user's own atoms."""

from collections import Counter
from functools import cached_property

from backends.proofs import Pick
from compile.graphs.components import reachable
from compile.program.ground import NO_HEAD, GroundProgram, Rule
from plp.grounding.origins import Origins

MAX_GOALS = 6


class Labels:
    """Names for atoms and outcomes, even those that have none.

    Grounding makes up nameless atoms for negated heads, for the library's draws and for inner goals.
    With `origins`, a rule is named by its whole instance, and otherwise by the goals that grounding has kept.
    """

    def __init__(self, program: GroundProgram, origins: Origins | None = None) -> None:
        self._program, self._origins = program, origins
        self._labels: dict[tuple[int, int], str] = {}
        self._uses = Counter[str]()

    def outcome(self, rule: Rule, index: int) -> str:
        """The outcome's head, with as much of its rule as tells it from every other outcome."""
        choice = rule.choice or 0
        if (choice, index) not in self._labels:
            self._label_outcomes(self._rules[choice, index].heads[index])
        return self._labels[choice, index]

    def pick(self, pick: Pick) -> str:
        """An outcome or its denial in a proof, where a rule always shows its body if that is uncertain."""
        rule = self._rules[pick.choice, pick.outcome]
        head, label = rule.heads[pick.outcome], self.outcome(rule, pick.outcome)
        label = self._rule(label, rule) if rule.body and label == self._atom(head) else label
        is_fact = not rule.body and len(self._program.definitions[head]) == 1
        return label if pick.holds else f"\\+{label}" if is_fact else f"\\+({label})"

    def wrapper(self, atom: int) -> int | None:
        """The user's atom that a nameless one causes, or minus the one that it inhibits."""
        reader = self._readers.get(atom, 0)
        return reader if abs(reader) in self._program.names else None

    @cached_property
    def _rules(self) -> dict[tuple[int, int], Rule]:
        """The first rule with each outcome."""
        return {
            (rule.choice, index): rule
            for rule in reversed(list(self._program.rules))
            if rule.choice is not None
            for index, head in enumerate(rule.heads)
            if head != NO_HEAD
        }

    def _atom(self, atom: int) -> str:
        return (
            self._program.names.get(atom) or (self._origins and self._origins.draw(atom)) or self._role(atom)
        )

    def _label_outcomes(self, head: int) -> None:
        rules: dict[tuple[int, int], Rule] = {}
        for rule in self._program.definitions[head]:
            for index, other in enumerate(rule.heads):
                if other == head and rule.choice is not None:
                    rules.setdefault((rule.choice, index), rule)
        name = self._atom(head)
        if self._uses[name] and self._origins:
            name = self._origins.draw(head, with_list=True) or name
        texts = {key: self._rule(name, rule) if len(rules) > 1 else name for key, rule in rules.items()}
        repeats = Counter(texts.values())
        for key, text in texts.items():
            if repeats[text] > 1 and (location := rules[key].location):
                text = f"{text} (line {location.line})"
            self._uses[text] += 1
            self._labels[key] = text if self._uses[text] == 1 else f"{text} #{self._uses[text]}"

    def _rule(self, head: str, rule: Rule) -> str:
        if self._origins and rule.choice is not None:
            goals = self._origins.body(rule.choice)
        else:
            names = self._program.names
            goals = ["\\+" * (goal < 0) + names[abs(goal)] for goal in rule.body if abs(goal) in names][
                :MAX_GOALS
            ]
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
