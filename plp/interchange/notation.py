"""The completion and the loop formulas, in the notation of Cozman and Mauá."""

from collections.abc import Iterator, Sequence

from compile.graphical.completion import LoopFormula, completion
from compile.graphical.theory import BOOLEAN, FALSE, TRUE, Body, Condition, Theory
from plp.language.printing import show_fraction

WIDTH = 100  # beyond it, each body gets a line


def formulas(theory: Theory, loops: Sequence[LoopFormula]) -> Iterator[str]:
    """The paragraphs of the text. Loop formulas keep their heading when there are none, to say so."""
    sections = {
        "Independent choices": [_prior(theory, variable) for variable in theory.priors],
        "Clark completion": [_definition(theory, *definition) for definition in completion(theory)],
        "Loop formulas": [_loop_formula(theory, formula) for formula in loops] or ["% None is needed."],
        "Integrity constraints": [f"{_condition(theory, c)}." for c in theory.constraints],
        "Evidence": [f"{_condition(theory, seen)}." for seen in theory.evidence],
    }
    return ("\n".join([f"% {title}", *lines]) for title, lines in sections.items() if lines)


def _prior(theory: Theory, variable: int) -> str:
    _, states, _, choice = theory.variables[variable]
    shown = [TRUE] if states == BOOLEAN else range(len(states))
    prior = theory.priors[variable]
    parts = (f"{show_fraction(prior[s])} :: {_condition(theory, Condition(variable, s))}" for s in shown)
    return f"{'; '.join(parts)}." + (f"  % {choice}" if choice else "")


def _definition(theory: Theory, atom: int, bodies: Sequence[Body]) -> str:
    return f"{theory.variables[atom].name} ⇔ {_disjunction(theory, bodies)}."


def _loop_formula(theory: Theory, formula: LoopFormula) -> str:
    unfounded = _conjunction(theory, tuple(Condition(atom, FALSE) for atom in formula.loop))
    match formula.support:
        case []:
            return f"{unfounded}."
        case [[Condition(variable, state)]] if theory.variables[variable].states == BOOLEAN:
            return (
                f"{_condition(theory, Condition(variable, FALSE if state == TRUE else TRUE))} ⇒ {unfounded}."
            )
    return f"¬({_disjunction(theory, formula.support)}) ⇒ {unfounded}."


def _disjunction(theory: Theory, bodies: Sequence[Body]) -> str:
    parts = [
        f"({_conjunction(theory, body)})" if len(body) > 1 and len(bodies) > 1 else _conjunction(theory, body)
        for body in bodies
    ]
    line = " ∨ ".join(parts) or "false"
    return line if len(line) <= WIDTH else "\n    ∨ ".join(parts)


def _conjunction(theory: Theory, body: Body) -> str:
    return " ∧ ".join(_condition(theory, condition) for condition in body) or "true"


def _condition(theory: Theory, condition: Condition) -> str:
    name, states, *_ = theory.variables[condition.variable]
    if states != BOOLEAN:
        return f"{name}={states[condition.state]}"
    return name if condition.state == TRUE else f"¬{name}"
