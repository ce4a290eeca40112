"""Small ground programs, and a list of their worlds."""

from itertools import product
from math import inf, prod

import plp
from compile.monitor import Monitor
from compile.program.structure import cycles
from plp.grounding.grounder import ground_as_written
from plp.grounding.options import GroundingOptions
from tests.generate import random_case, source
from tests.oracle import well_founded

MAX_WORLDS = 500


def programs(rng, families, count, max_cycle=inf):
    """Ground programs with few worlds, in which no rule has been simplified away."""
    while count:
        text = source(random_case(rng, families[count % len(families)]))
        program = ground_as_written(plp.parse(text), GroundingOptions(), Monitor())
        few = prod(len(program.choices[c].floats) for c in program.used_choices) <= MAX_WORLDS
        if few and all(len(cycle) <= max_cycle for cycle in cycles(program)):
            count -= 1
            yield program


def worlds(program):
    """For each total choice that agrees with the evidence: its outcomes, and its true and possible atoms."""
    used = program.used_choices
    for picks in product(*(range(len(program.choices[c].floats)) for c in used)):
        outcomes, rules = dict(zip(used, picks, strict=True)), []
        for rule in program.rules:
            head = (*rule.heads, None)[outcomes.get(rule.choice, 0)]
            rules.append((head, [(abs(literal), literal > 0) for literal in rule.body]))
        true, possible = well_founded(rules)
        if agrees(true, possible, [(seen.atom, seen.value) for seen in program.evidence]):
            yield outcomes, true, possible


def agrees(true, possible, evidence):
    return all(atom in true if value else atom not in possible for atom, value in evidence if value >= 0)
