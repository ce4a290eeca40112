from pathlib import Path

from compile.graphical.theory import TRUE, theory_of
from compile.monitor import Monitor
from plp.grounding.grounder import ground, ground_as_written
from plp.grounding.options import GroundingOptions
from plp.interchange.exporting import Subject
from plp.language.loader import load_text

PROGRAMS = Path(__file__).parents[3] / "programs"


def example(name):
    return (PROGRAMS / f"{name}.plp").read_text(encoding="utf-8")


def subject(text, whole=False):
    return Subject(load_text(text), GroundingOptions(), Monitor(), whole)


def theory(text, simplified=False):
    return theory_of(
        subject(text, whole=True).ground(ground if simplified else ground_as_written, stable=True)
    )


def models(theory, formulas):
    """Every assignment that satisfies the formulas and has a positive prior, built a variable at a time."""
    found = [()]
    for number, variable in enumerate(theory.variables):
        complete = [formula for formula in formulas if max(formula.scope) == number]
        states = [s for s in range(len(variable.states)) if theory.priors.get(number, [1, 1])[s]]
        found = [(*model, state) for model in found for state in states]
        found = [model for model in found if all(formula.holds(model) for formula in complete)]
    return found


def true_atoms(theory, model):
    pairs = zip(theory.variables, model, strict=True)
    return frozenset(
        variable.name for variable, state in pairs if state == TRUE and not variable.is_auxiliary
    )
