"""Rewritings between the kinds of rule, which keep a program's stable models."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import count

from compile.logic.counters import at_least
from compile.program.extended import skeleton, weight_rules
from compile.program.ground import ChoiceRule, DisjunctiveRule, ExtendedRule, GroundProgram, Rule, WeightRule
from compile.program.structure import is_stratified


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


def with_choice_rules(program: GroundProgram) -> GroundProgram:
    """Make a choice rule of each free choice that is spelt otherwise, and so a cycle through negation less.

    If `b` has no other rule, then `a ; b :- B.` means `{a} :- B. b :- B, not a.`, and so do the two rules
    `a :- B, not b. b :- B, not a.`
    """
    if is_stratified(skeleton(program)):
        return program
    sources = Counter(head for rule in (*program.rules, *program.extended) for head in rule.heads)
    bodies = {r.heads[0]: r.body for r in program.rules if r.choice is None and sources[r.heads[0]] == 1}
    rules, extended = list[Rule](), list[ExtendedRule]()
    for rule in program.rules:
        head = rule.heads[0]
        opposites = {goal for goal in rule.body if goal != -head and -head in bodies.get(-goal, ())}
        if rule.choice is None and any({*rule.body, -head} - {g} >= set(bodies[-g]) for g in opposites):
            extended.append(ChoiceRule((head,), tuple([goal for goal in rule.body if goal not in opposites])))
            bodies.pop(head, None)
        else:
            rules.append(rule)
    for other in program.extended:
        heads = sorted(other.heads, key=lambda head: sources[head] == 1)
        if type(other) is not DisjunctiveRule or sources[heads[1]] > 1:
            extended.append(other)
            continue
        *open_to, last = (Rule((h,), (*other.body, *(-x for x in heads[:i]))) for i, h in enumerate(heads))
        extended += [ChoiceRule(rule.heads, rule.body) for rule in open_to]
        rules.append(last)
    return replace(program, rules=rules, extended=extended)
