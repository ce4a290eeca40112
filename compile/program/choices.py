"""What a program's choices can do, and how to say so in the user's terms."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import TypeAlias

from compile.errors import InputError
from compile.program.extended import relevant_part
from compile.program.ground import NO_HEAD, Distribution, GroundProgram, Rule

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


@cache
def certainly(outcome: int, heads: int) -> Distribution:
    """The chances of a choice with so many heads, when it is made to have this outcome."""
    return Distribution(Fraction(index == outcome) for index in range(heads))


def first_rules(program: GroundProgram) -> dict[int, Rule]:
    """For each choice that the program uses, the first rule that makes it."""
    return {rule.choice: rule for rule in reversed(program.rules) if rule.choice is not None}


def in_source_order(program: GroundProgram) -> list[int]:
    """The choices that the program uses, in the order of their clauses."""
    places = {choice: rule.location for choice, rule in first_rules(program).items()}
    keys = {
        choice: (place.source.name, place.start) if place else ("", 0) for choice, place in places.items()
    }
    return sorted(keys, key=lambda choice: (keys[choice], choice))


def describe_outcome(program: GroundProgram, rule: Rule, outcome: Outcome) -> str:
    """An outcome of a rule's choice in words."""
    names = [program.names.get(head) for head in rule.heads]
    line = f" on line {rule.location.line}" if rule.location else ""
    if len(names) > 1:
        picked = None if outcome is None else names[outcome]
        verdict = f"picks {picked}" if picked else f"does not pick {' or '.join(filter(None, names))}"
        return f"the disjunction{line} {verdict}"
    if names[0] and is_fact(program, rule.heads[0]):
        return f"{names[0]} is {'false' if outcome is None else 'true'}"
    return f"the clause{f' for {names[0]}' if names[0] else ''}{line} is {'off' if outcome is None else 'on'}"


def is_fact(program: GroundProgram, atom: int) -> bool:
    """Whether an atom is a probabilistic fact and nothing else, so that its value is its choice's outcome."""
    rule, *others = program.definitions[atom]
    is_chosen = not others and rule.choice is not None and len(rule.heads) == 1 and not rule.body
    return is_chosen and not any(atom in other.heads for other in program.extended)


def critical_part(program: GroundProgram) -> GroundProgram:
    """What the constraints and the odd cycles depend on. Each of its stable models extends to the whole."""
    return relevant_part(replace(program, queries=(), evidence=(), conditions={}))


def describe_total_choice(part: GroundProgram, total_choice: Mapping[int, Outcome]) -> str:
    """The outcomes of those choices that this part of a program makes. Any left out do not matter."""
    rules = first_rules(part)
    relevant = [choice for choice in in_source_order(part) if choice in total_choice]
    taken_first = sorted(relevant, key=lambda choice: total_choice[choice] is None)
    parts = [describe_outcome(part, rules[choice], total_choice[choice]) for choice in taken_first]
    more = f", and so on for {len(parts) - MAX_LISTED:,} more choices" if len(parts) > MAX_LISTED else ""
    return f"when {', '.join(parts[:MAX_LISTED])}{more}" if parts else "whatever is chosen"


def no_stable_model(program: GroundProgram, total_choice: Mapping[int, Outcome]) -> InputError:
    return InputError(
        f"the program has no stable model {describe_total_choice(critical_part(program), total_choice)}\n"
        "The credal semantics needs one for every total choice. An integrity constraint, or a cycle through\n"
        "an odd number of negations, rules them all out: 'plp check' shows such cycles.\n"
        "To condition on there being one, use --inconsistent condition."
    )
