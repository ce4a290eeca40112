"""The Herbrand reading of variables: each one ranges over the program's constants."""

from collections.abc import Sequence
from itertools import count, islice

from compile.errors import InputError, LimitError
from plp.grounding.auxiliary import DOMAIN
from plp.grounding.options import GroundingOptions
from plp.language.goals import compared_variables, outer_variables
from plp.language.program import Program
from plp.language.terms import NOT, Struct, Term, Var, arguments, indicator, join, operands, variables

CONSTANTS_PER_GROWTH = 10


def check_domain_size(program: Program, size: int) -> None:
    if size < len(program.constants):
        raise InputError(
            f"the program has {len(program.constants):,} constants, more than a domain of {size:,}"
        )


def domain(program: Program, options: GroundingOptions) -> list[Term]:
    """The program's constants, padded with c1, c2, ... to the size that was asked for."""
    program = options.universe() if options.universe else program
    constants = program.constants
    if options.domain is None:
        return list(constants)
    check_domain_size(program, options.domain)
    if options.domain > options.max_growth * CONSTANTS_PER_GROWTH:
        raise LimitError(
            f"a domain of {options.domain:,} constants is too large to ground\n"
            "Only a lifted program avoids grounding: 'plp check' says whether this one can be lifted.\n"
            "To ground it all the same, raise --max-growth."
        )
    taken = set(constants)
    fresh = (name for number in count(1) if (name := f"c{number}") not in taken)
    return [*constants, *islice(fresh, options.domain - len(constants))]


def range_over_constants(body: Sequence[Term], needed: Sequence[Var]) -> tuple[Term, ...]:
    """Reorder a body so that tests follow the goals that bind them, and bind the rest to constants."""
    bound: set[Var] = set()
    goals = _order(body, bound)
    return (*goals, *(Struct(DOMAIN, (variable,)) for variable in needed if variable not in bound))


def _order(body: Sequence[Term], bound: set[Var]) -> list[Term]:
    goals: list[Term] = []
    pending = list(body)
    while pending:
        index = next((i for i in range(len(pending)) if not _waits(i, pending, bound)), 0)
        goal = pending.pop(index)
        if indicator(goal) == (";", 2):
            branches = [(operands(branch, ","), set(bound)) for branch in operands(goal, ";")]
            goals.append(join(";", [join(",", _order(*branch)) for branch in branches]))
            bound |= set.intersection(*(inner for _, inner in branches))
        else:
            goals += [*(Struct(DOMAIN, (v,)) for v in _inputs(goal) if v not in bound), goal]
            bound.update(_inputs(goal), _outputs(goal, bound))
    return goals


def _waits(index: int, pending: list[Term], bound: set[Var]) -> bool:
    """Whether another goal can still bind a variable that this one reads."""
    missing = set(_inputs(pending[index])) - bound
    others = (goal for other, goal in enumerate(pending) if other != index)
    return bool(missing) and any(missing.intersection(_outputs(goal, bound)) for goal in others)


def _inputs(goal: Term) -> list[Var]:
    return variables(goal) if indicator(goal) == (NOT, 1) else compared_variables(goal)


def _outputs(goal: Term, bound: set[Var]) -> list[Var]:
    if indicator(goal) == ("=", 2) and not any(bound.issuperset(variables(side)) for side in arguments(goal)):
        return []
    inputs = _inputs(goal)
    return [variable for variable in outer_variables([goal]) if variable not in inputs]
