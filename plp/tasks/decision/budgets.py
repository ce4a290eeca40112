"""The best strategy under constraints that read many decisions, such as a budget, as a most probable world.

Each entry of a utility's table becomes a rule whose probability grows exponentially with the entry, and
whose head is observed. So the logarithm of a world's probability is its utility, scaled and shifted.
"""

from dataclasses import replace
from fractions import Fraction
from math import exp

import numpy as np

from backends import planner
from backends.model import Request
from backends.protocol import Unsuitable
from compile.monitor import Monitor
from compile.program.ground import NO_HEAD, Distribution, Observation, Rule
from compile.program.ragged import Ints
from compile.program.structure import restrict
from plp.tasks.decision.problem import Problem
from plp.tasks.decision.tables import Tables

MAX_RANGE = 1e6


def best_within(problem: Problem, utility: Tables, backend: str, monitor: Monitor) -> Ints:
    """The best strategy under constraints that chance has no part in. Raises `ImpossibleEvidence`."""
    evidence = [constraint.seen for constraint in problem.constraints]
    program = restrict(problem.whole, [seen.atom for seen in evidence])
    choices, count, rules, options = list(program.choices), program.atom_count, list[Rule](), {}
    for choice in problem.decisions:
        heads = range(count + 1, (count := count + len(choices[choice].probabilities)) + 1)
        rules.append(Rule(tuple(heads), (), choice))  # with no body, so that it is always made
        options[choice] = heads
    for rule in program.rules:
        if rule.choice is None:
            rules.append(rule)
        else:
            pairs = zip(rule.heads, options[rule.choice], strict=True)
            rules += [Rule((head,), (*rule.body, option)) for head, option in pairs if head != NO_HEAD]
    literals = [heads if len(heads) > 1 else (-heads[0], heads[0]) for heads in options.values()]
    spans = [span for table in utility.tables if (span := float(np.ptp(table)))] or [1.0]
    if (scale := max(spans)) > MAX_RANGE * min(spans):
        raise Unsuitable("the small utilities would be lost beside the large")
    for scope, table in zip(*utility, strict=True):
        evidence.append(Observation("a utility", count := count + 1, True))
        for values, entry in np.ndenumerate((table - table.max()) / scale):
            body = tuple(literals[index][value] for index, value in zip(scope, values, strict=True))
            rules.append(Rule((count,), body, len(choices)))
            choices.append(Distribution([Fraction(exp(entry))]))
    weighted = replace(program, atom_count=count, rules=rules, choices=choices, evidence=evidence)
    best = planner.maximise(Request(weighted, maximised="choices"), monitor, backend)
    return problem.outcomes(best.values[list(problem.decisions)])
