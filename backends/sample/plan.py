"""A program arranged so that as much evidence as possible weights the samples, and does not reject them."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import NamedTuple

from compile.errors import ImpossibleEvidence
from compile.graphs.components import Partition, strong_components
from compile.program.choices import Outcome, alternatives
from compile.program.ground import GroundProgram, Rule
from compile.program.structure import body_atoms, restrict


class Part(NamedTuple):
    """Atoms that are independent of all others, whose evidence therefore need not dilute their samples."""

    program: GroundProgram
    chances: Mapping[int, Mapping[Outcome, float]]  # of each choice's outcomes
    shared: Set[int]  # the choices that can derive several atoms
    observed: Mapping[int, bool]
    components: list[list[int]]  # from the bottom up
    asked: list[int]

    @property
    def vectors(self) -> int:
        """A bound on the bit vectors that a batch holds: two for each atom and two for each rule."""
        definitions = self.program.definitions
        return sum(2 + 2 * len(definitions.get(atom, ())) for atoms in self.components for atom in atoms)


def sampled_parts(program: GroundProgram) -> list[Part]:
    observed = _implied_evidence(program)
    program = _absorb_facts(program, {*program.targets, *observed})
    chances = {c: {o: float(p) for o, p in options.items()} for c, options in alternatives(program).items()}
    readers = Counter(c for rules in program.definitions.values() for c in {rule.choice for rule in rules})
    shared = {choice for choice in chances if readers[choice] > 1}
    linked = Partition()
    for rule in program.rules:
        choice = [] if rule.choice is None else [-1 - rule.choice]
        linked.join([*filter(None, rule.heads), *map(abs, rule.body), *choice])
    has_evidence = {linked.find(atom) for atom in observed}
    asked = {query.atom for query in program.queries}
    parts: dict[int | None, Part] = {}
    for component in _evidence_first(program, observed):
        key = root if (root := linked.find(component[0])) in has_evidence else None
        part = parts.setdefault(key, Part(program, chances, shared, observed, [], []))
        part.components.append(component)
        part.asked.extend(asked.intersection(component))
    return list(parts.values())


def _implied_evidence(program: GroundProgram) -> dict[int, bool]:
    """A true atom's only body is true. A false atom's certain bodies of one literal are false."""
    observed: dict[int, bool] = {}
    literals = [e.atom if e.value else -e.atom for e in program.evidence]
    for literal in literals:
        atom, value = abs(literal), literal > 0
        if atom in observed:
            if observed[atom] != value:
                raise ImpossibleEvidence
            continue
        observed[atom], rules = value, program.definitions.get(atom, [])
        if value and len(rules) == 1:
            literals += rules[0].body
        elif not value:
            literals += [-rule.body[0] for rule in rules if rule.choice is None and len(rule.body) == 1]
    return observed


def _absorb_facts(program: GroundProgram, kept: set[int]) -> GroundProgram:
    """Read `0.9::a. alarm :- burglary, a.` as `0.9::alarm :- burglary.`, if nothing else reads `a`."""
    readers = Counter(abs(literal) for rule in program.rules for literal in rule.body)
    facts = {
        atom: rule.choice
        for atom, (rule, *others) in program.definitions.items()
        if not others and not rule.body and len(rule.heads) == 1 and readers[atom] == 1 and atom not in kept
    }

    def absorbed(rule: Rule) -> Rule:
        fact = next((literal for literal in rule.body if literal in facts), None)
        if fact is None or rule.choice is not None:
            return rule
        return rule._replace(body=tuple([b for b in rule.body if b != fact]), choice=facts[fact])

    rewritten = replace(program, rules=[absorbed(rule) for rule in program.rules])
    return restrict(rewritten, kept)


def _evidence_first(program: GroundProgram, observed: Mapping[int, bool]) -> list[list[int]]:
    """The components, with an observed head before the other heads of its choice, which it may steer."""
    leaders: dict[int | None, int] = {}
    for atom in sorted(observed, key=lambda atom: not observed[atom]):
        for rule in program.definitions.get(atom, ()):
            leaders.setdefault(rule.choice, atom)
    leaders.pop(None, None)

    def earlier(atom: int) -> list[int]:
        choices = (rule.choice for rule in program.definitions.get(atom, ()))
        return body_atoms(program, atom) + [leaders[choice] for choice in choices if choice in leaders]

    return list(strong_components([*observed, *program.targets], earlier))
