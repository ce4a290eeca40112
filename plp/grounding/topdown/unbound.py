"""What to say when a goal is reached before its variables are bound."""

from collections.abc import Sequence

from compile.errors import InputError
from compile.monitor import Monitor
from compile.source import Location
from plp.grounding.context import Goals, Site, unbound_in
from plp.language.goals import (
    ARITHMETIC_TESTS,
    OUTPUT,
    TERM_COMPARISONS,
    TYPE_TESTS,
    outer_variables,
    solved_apart,
)
from plp.language.printing import show, show_indicator
from plp.language.probabilities import refuse_other_tasks
from plp.language.program import Clause
from plp.language.terms import Term, Var, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, substitute, unify, variant_key

_BINDING_NOTHING = ARITHMETIC_TESTS | TERM_COMPARISONS | TYPE_TESTS | OUTPUT


def unbound_argument(
    written: Term, positions: Sequence[int], site: Site, later: Goals, bindings: Bindings
) -> InputError:
    if site.in_library:
        return InputError(
            "a library predicate that this clause calls needs more arguments bound", site.location
        )
    variable = unbound_in([arguments(written)[position] for position in positions], bindings)[0]
    if _is_bound_later(variable, later, bindings):
        advice = f"Move it after the goal that binds {variable}."
    else:
        advice = f"Check the spelling of {variable}, and bind it in an earlier goal or in the call."
    cause = f"{variable} is unbound when {show_indicator(indicator(written))} is reached"
    return InputError(f"{cause}\n{advice}", site.location.at(indicator(written)[0]))


def check_comparison(written: Term, site: Site, later: Goals, bindings: Bindings, monitor: Monitor) -> None:
    """Warn of a comparison of terms whose outcome would differ once its variables are bound."""
    name = indicator(written)[0]
    left, right = sides = [substitute(side, bindings) for side in arguments(written)]
    if site.in_library or left == right or not (name.startswith("@") or unify(left, right, {})):
        return
    is_bare = name in ("\\=", "\\==") and Var in map(type, sides)
    for variable in unbound_in([written], bindings):
        if is_bare or _is_bound_later(variable, later, bindings):
            monitor.warn(
                f"{variable} is unbound when {name} is reached, and is compared as it stands, as in Prolog\n"
                f"For the logical reading, put the comparison after a goal that binds {variable}.",
                site.location.at(name),
            )
            return


def _is_bound_later(variable: Var, goals: Goals, bindings: Bindings) -> bool:
    """Whether the rest of the clause passes a variable to a goal that can bind it."""
    binding = []
    while goals:
        binding += [] if indicator(goals[0]) in _BINDING_NOTHING else [goals[0]]
        goals = goals[1]
    passed = variables(*(substitute(other, bindings) for other in outer_variables(binding)))
    return not set(passed).isdisjoint(variables(substitute(variable, bindings)))


def no_goal(written: Term, value: Term, site: Site) -> InputError:
    if type(value) is not Var:
        return InputError(f"{show(value)} is not a goal", site.location)
    name = written.name if type(written) is Var else value.name
    return InputError(f"the goal {name} is an unbound variable", site.location.at(name))


def instance_values(
    unknowns: Sequence[Var], clause: Clause, bindings: Bindings, location: Location
) -> tuple[Term, ...]:
    """The values that tell an instance of a probabilistic clause from the others."""
    pairs = ((variable, substitute(variable, bindings)) for variable in unknowns)
    return tuple(
        [value if is_ground(value) else _open_value(v, value, clause, location) for v, value in pairs]
    )


def _open_value(variable: Var, value: Term, clause: Clause, location: Location) -> Term:
    """What stands for a value that is not ground in an instance of a probabilistic clause.

    That is allowed for a variable of a goal that is solved apart, or of a condition that failed.
    """
    if variable in solved_apart(clause.body) and variable not in variables(*clause.labels, *clause.heads):
        return variant_key(value)
    for label in clause.labels:
        refuse_other_tasks(label, location)
    raise InputError(
        f"nothing binds the variable {variable} of this probabilistic clause\n"
        "Check its spelling, bind it in the body, or let it range over the constants with --herbrand.",
        location.at(variable.name),
    )
