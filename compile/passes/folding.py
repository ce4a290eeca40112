"""Rewritings that keep a ground program's distribution, and give each rule a choice of its own."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import chain

from compile.program.ground import NO_HEAD, Distribution, GroundProgram, Rule


def shared_choices(program: GroundProgram) -> set[int]:
    uses = Counter([rule.choice for rule in program.rules])
    return {choice for choice, count in uses.items() if count > 1 and choice is not None}


def detach_choices(program: GroundProgram, choices: Collection[int]) -> GroundProgram:
    """Make each of these choices a fact with a new atom for each outcome. Its rules then read those."""
    if not choices:
        return program
    rules, count, outcomes = [], program.atom_count, {}
    for rule in program.rules:
        if rule.choice not in choices:
            rules.append(rule)
            continue
        if rule.choice not in outcomes:
            outcomes[rule.choice] = atoms = tuple(range(count + 1, count + 1 + len(rule.heads)))
            rules.append(Rule(atoms, (), rule.choice, rule.location))
            count += len(atoms)
        pairs = zip(rule.heads, outcomes[rule.choice], strict=True)
        rules += [Rule((h,), (*rule.body, atom), None, rule.location) for h, atom in pairs if h != NO_HEAD]
    return replace(program, atom_count=count, rules=rules)


def fold_private_facts(program: GroundProgram) -> GroundProgram:
    """Move each probabilistic fact that only one literal reads into the probability of that rule.

    No choice may be shared.
    """
    reads = Counter(map(abs, chain.from_iterable([rule.body for rule in program.rules])))
    causes = Counter(chain.from_iterable([rule.heads for rule in program.rules]))
    private = {
        heads[0]: choice
        for heads, body, choice, _ in program.rules
        if not body and choice is not None and len(heads) == 1 and reads[heads[0]] == causes[heads[0]] == 1
    }
    for atom in program.targets:
        private.pop(atom, None)
    if not private:
        return program
    choices, rules, scaled = list(program.choices), [], cache(_scaled)
    for rule in program.rules:
        heads, body, choice, location = rule
        if folded := [literal for literal in body if abs(literal) in private]:
            chances = None if choice is None else choices[choice]
            for literal in folded:
                chances = scaled(chances, choices[choice := private[abs(literal)]], literal > 0)
            assert choice is not None and chances
            choices[choice] = chances
            rules.append(Rule(heads, tuple([b for b in body if abs(b) not in private]), choice, location))
        elif heads[0] not in private:
            rules.append(rule)
    return replace(program, rules=rules, choices=choices)


def _scaled(chances: Distribution | None, fact: Distribution, holds: bool) -> Distribution:
    share = fact.probabilities[0] if holds else fact.rest
    return Distribution([share * p for p in (chances.probabilities if chances else [Fraction(1)])])
