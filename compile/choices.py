"""What a program's choices can do, and how to say so in the user's terms."""

from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

from compile.errors import InputError
from compile.ground import NO_HEAD, GroundProgram, Rule

MAX_LISTED = 12

Outcome: TypeAlias = int | None  # the index of a head, or None if no head of interest is chosen


def alternatives(program: GroundProgram) -> dict[int, dict[Outcome, Fraction]]:
    """For each choice that the program uses, its outcomes of positive probability.

    Those that derive nothing are one outcome, None, which comes last.
    """
    useful: dict[int, set[int]] = {choice: set() for choice in program.used_choices}
    for rule in program.rules:
        if rule.choice is not None:
            useful[rule.choice].update(index for index, head in enumerate(rule.heads) if head != NO_HEAD)
    found = {}
    for choice, outcomes in useful.items():
        chances = program.choices[choice]
        options: dict[Outcome, Fraction] = {index: chances.probabilities[index] for index in sorted(outcomes)}
        is_whole = len(outcomes) == len(chances.probabilities)
        options[None] = chances.rest if is_whole else Fraction(1) - sum(options.values())
        found[choice] = {outcome: chance for outcome, chance in options.items() if chance}
    return found


def first_rules(program: GroundProgram) -> dict[int, Rule]:
    """For each choice that the program uses, the first rule that makes it."""
    return {rule.choice: rule for rule in reversed(program.rules) if rule.choice is not None}


def describe_outcome(program: GroundProgram, rule: Rule, outcome: Outcome) -> str:
    """An outcome of a rule's choice in words."""
    names = [program.names.get(head, "another head") for head in rule.heads]
    line = f" on line {rule.location.line}" if rule.location else ""
    if len(names) == 1 and not rule.body:
        return f"{names[0]} is {'false' if outcome is None else 'true'}"
    if len(names) == 1:
        return f"the rule for {names[0]}{line} is {'off' if outcome is None else 'on'}"
    return f"the disjunction{line} picks {'no head' if outcome is None else names[outcome]}"


def no_stable_model(program: GroundProgram, total_choice: Mapping[int, Outcome]) -> InputError:
    """The error for a total choice without a stable model. The choices that it leaves out do not matter."""
    rules = first_rules(program)
    taken_first = sorted(total_choice.items(), key=lambda item: (item[1] is None, item[0]))
    parts = [describe_outcome(program, rules[choice], outcome) for choice, outcome in taken_first]
    more = f", and so on for {len(parts) - MAX_LISTED:,} more choices" if len(parts) > MAX_LISTED else ""
    when = f"when {', '.join(parts[:MAX_LISTED])}{more}" if parts else "whatever is chosen"
    return InputError(
        f"the program has no stable model {when}\n"
        "The credal semantics needs one for every total choice. An integrity constraint, or a cycle through\n"
        "an odd number of negations, rules them all out: 'plp check' shows such cycles."
    )
