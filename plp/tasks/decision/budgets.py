"""The best strategy under constraints that read many decisions, such as a budget, as a most probable world.

Each entry of a utility's table becomes a rule whose probability grows exponentially with the entry, and
whose head is observed. So the logarithm of a world's probability is its utility, scaled and shifted.
"""

from dataclasses import replace
from fractions import Fraction
from math import exp
from typing import cast

import numpy as np

from backends import planner
from backends.model import Request, WorldModel
from compile.monitor import Monitor
from compile.program.ground import NO_HEAD, Distribution, Observation, Rule
from compile.program.ragged import Ints
from compile.program.structure import restrict
from plp.tasks.decision.problem import Problem
from plp.tasks.decision.tables import Tables
from plp.tasks.preparing import own_row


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
    scale = max([float(np.ptp(table)) for table in utility.tables], default=0) or 1
    for scope, table in zip(*utility, strict=True):
        evidence.append(Observation("a utility", count := count + 1, True))
        for values, entry in np.ndenumerate((table - table.max()) / scale):
            body = tuple(literals[index][value] for index, value in zip(scope, values, strict=True))
            rules.append(Rule((count,), body, len(choices)))
            choices.append(Distribution([Fraction(exp(entry))]))
    weighted = replace(program, atom_count=count, rules=rules, choices=choices, evidence=evidence)
    model = cast(WorldModel, planner.build(Request(weighted, worlds=True), monitor, backend))
    return problem.outcomes(model.best(*own_row(weighted)).outcomes[list(problem.decisions)])
