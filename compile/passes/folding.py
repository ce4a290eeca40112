"""A rewriting that keeps a ground program's distribution, and takes choices out of their rules."""

from collections.abc import Collection
from dataclasses import replace

from compile.program.ground import NO_HEAD, GroundProgram, Rule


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
