"""CLP(R)'s constraints in braces, as plain arithmetic.

There is no solver. A constraint waits for the goals that first name its variables, and an equation then gives
a value to a variable that is one of its sides. Any other variable that is still unbound is an error.
"""

from plp.language.goals import ARITHMETIC_TESTS, map_goals
from plp.language.terms import BRACES, Struct, Term, Var, arguments, indicator, join, operands, variables

_EQUATIONS = ("=", "=:=")


def without_constraints(body: Term, head: Term) -> Term:
    ordered, waiting, named = list[Term](), list[Term](), set(variables(head))
    for goal in operands(body, ","):
        waiting = [*waiting, goal] if _constraints(goal) else [goal, *waiting]
        while ready := [own for own in waiting if named.issuperset(_inputs(own))]:
            waiting.remove(ready[0])
            ordered.append(ready[0])
            named.update(variables(ready[0]))
    return map_goals(join(",", ordered + waiting), _evaluated)


def _constraints(goal: Term) -> list[Term]:
    inside = operands(arguments(goal)[0], ",") if indicator(goal) == (BRACES, 1) else []
    return inside if {*map(indicator, inside)} <= {*ARITHMETIC_TESTS, ("=", 2)} else []


def _outputs(constraint: Term) -> list[Var]:
    is_equation = indicator(constraint)[0] in _EQUATIONS
    return [side for side in arguments(constraint) if is_equation and type(side) is Var]


def _inputs(goal: Term) -> set[Var]:
    constraints = _constraints(goal)
    return {*variables(*constraints)} - {side for own in constraints for side in _outputs(own)[:1]}


def _evaluated(goal: Term) -> Term:
    goals = []
    for constraint in _constraints(goal):
        name, (left, right) = indicator(constraint)[0], arguments(constraint)
        plain: Term = Struct("=:=" if name in _EQUATIONS else name, (left, right))
        for side in _outputs(constraint):
            binding = Struct("is", (side, right if side is left else left))
            plain = Struct(";", (Struct("->", (Struct("var", (side,)), binding)), plain))
        goals.append(plain)
    return join(",", goals or [goal])
