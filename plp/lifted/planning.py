"""Whether a program can be answered without grounding it, and what that would cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from backends.protocol import CredalBounds, Marginal, Number, Result, Settings
from compile.monitor import Monitor
from plp.grounding.herbrand import check_domain_size
from plp.grounding.options import GroundingOptions
from plp.language.dependencies import on_odd_cycles
from plp.language.printing import show_indicator
from plp.language.program import Program
from plp.lifted.forms import Obstacle
from plp.lifted.fragment import Fragment, recognise

if TYPE_CHECKING:
    from plp.lifted.two_variable.rules import Rules

SECONDS_A_CLAUSE = 1e-5
START_SECONDS = 0.15  # to load NumPy and flint
FEW_PAIRS = 25  # instances of a rule with two variables
INSTANCES_A_FACT = 50  # lifting spends as long on one fact as grounding does on so many rules
FEW_INSTANCES = 2_000  # of a rule with one variable


@dataclass(frozen=True)
class Lifting:
    """A way to answer a program, with estimates of its time and of the time to ground and solve instead."""

    fragment: str  # what the program is, that lets it be lifted
    seconds: float
    grounding_seconds: float
    probabilities: Callable[[Monitor], Mapping[str, Number]]
    settings: Settings

    def solve(self, monitor: Monitor) -> dict[str, Result]:
        """The result for each ground query, and for each instance of another that can be true."""
        # Each world has one stable model, so the credal bounds meet.
        credal = self.settings.semantics == "credal"
        return {
            name: CredalBounds(p, p) if credal else Marginal(p)
            for name, p in self.probabilities(monitor).items()
        }


def plan_lifting(
    program: Program, options: GroundingOptions, settings: Settings, insist: bool = False
) -> Lifting | Obstacle:
    """The cheapest lifted method that takes the program, or what keeps it from the most general one.

    Unless `insist` is set, a program that is plainly cheaper to ground is turned down at a glance.
    """
    try:
        if program.has_values:
            declaration = next(clause for clause in program.outline if clause.has_value)
            raise Obstacle("a random variable with a distribution must be ground", declaration.location)
        if options.domain is not None and options.domain < len(program.constants):
            if insist:
                check_domain_size(program, options.domain)
            raise _grounding_is_cheaper(program)  # whether the size matters is for the grounder to say
        if fragment := recognise(program, thorough=insist):
            return _tractable(fragment, program, options, settings)
        return _two_variable(program, options, settings, insist)
    except Obstacle as obstacle:
        return obstacle


def _tractable(
    fragment: Fragment, program: Program, options: GroundingOptions, settings: Settings
) -> Lifting:
    """Its cost is linear in the part of the program that grounding would have to visit too."""
    from plp.lifted.solving import count

    solve = partial(count, fragment, program, options, settings.exact)
    return Lifting("in the tractable fragment", SECONDS_A_CLAUSE * len(program.clauses), inf, solve, settings)


def _two_variable(program: Program, options: GroundingOptions, settings: Settings, insist: bool) -> Lifting:
    if not insist and not _may_be_worth_lifting(program, options):
        raise _grounding_is_cheaper(program)
    from plp.lifted.two_variable.rules import Rules

    rules = Rules(program, options.over_constants)
    if settings.semantics == "credal" and (odd := on_odd_cycles(program)):
        message = f"no cycle may rule out stable models, but one through {show_indicator(odd[0])} can"
        raise Obstacle(message, program.facts_and_rules(*odd)[0].location)
    if not insist and not rules.have_ranges and _has_few_instances(program, rules, options):
        raise _grounding_is_cheaper(program)
    from plp.lifted.two_variable.solving import TwoVariableProgram

    lifted = TwoVariableProgram(program, rules, options, inf if insist else _patience(rules, options))
    grounding = lifted.grounding_seconds()
    if not insist and grounding < START_SECONDS:
        raise _grounding_is_cheaper(program)
    seconds = START_SECONDS + lifted.plan(settings.exact, inf if insist else grounding / 4)
    classes = f"{lifted.classes} classes" if lifted.classes > 1 else "one class"
    fragment = f"acyclic with two variables a rule, and {classes} of constants to count"
    return Lifting(fragment, seconds, grounding, partial(lifted.solve, settings.exact), settings)


def _may_be_worth_lifting(program: Program, options: GroundingOptions) -> bool:
    """With one variable a rule, the ground program is narrow, and no larger than the domain."""
    if (options.domain or 0) > FEW_INSTANCES:
        return True
    return any(len(clause.variables) > 1 for clause in program.outline)


def _has_few_instances(program: Program, rules: "Rules", options: GroundingOptions) -> bool:
    """Whether grounding has too little to do for lifting to gain. A large table is judged by its length."""
    if options.domain is None and rules.facts > FEW_INSTANCES:
        return rules.instances(rules.facts) <= INSTANCES_A_FACT * rules.facts
    size = options.domain or len(program.constants)
    return size <= FEW_INSTANCES and rules.instances(size) <= max(size, FEW_PAIRS)


def _patience(rules: "Rules", options: GroundingOptions) -> float:
    """The seconds that are worth spending before the cost of grounding is known."""
    return (
        inf if (options.domain or 0) > FEW_INSTANCES else START_SECONDS + 10 * SECONDS_A_CLAUSE * rules.facts
    )


def _grounding_is_cheaper(program: Program) -> Obstacle:
    return Obstacle("it is cheaper to ground", program.clauses[0].location)
