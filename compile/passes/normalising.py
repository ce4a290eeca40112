"""Weight rules as normal rules, with the same stable and well-founded models."""

from dataclasses import replace
from functools import partial
from itertools import count

from compile.logic.counters import at_least
from compile.program.extended import weight_rules
from compile.program.ground import GroundProgram, Rule, WeightRule


def without_weight_rules(program: GroundProgram) -> GroundProgram:
    """Each state of a counter gets an atom. Its rules negate nothing new, so recursion keeps its meaning."""
    if not (groups := weight_rules(program)):
        return program
    fresh = count(program.atom_count + 1)
    true, false = next(fresh), next(fresh)
    rules = [*program.rules, Rule((true,), ())]

    def decide(body: tuple[int, ...], index: int, then: int, otherwise: int) -> int:
        atom = next(fresh)
        rules.append(Rule((atom,), (body[index],) if then == true else (body[index], then)))
        if otherwise != false:
            rules.append(Rule((atom,), (otherwise,)))
        return atom

    for (body, weights), group in groups.items():
        reached = at_least(weights, [rule.bound for rule in group], partial(decide, body), true, false)
        rules += [Rule(rule.heads, (reached[rule.bound],)) for rule in group]
    others = [rule for rule in program.extended if type(rule) is not WeightRule]
    return replace(program, atom_count=next(fresh) - 1, rules=rules, extended=others)
