"""The distributions that a program may name. `numeric.py` computes with those that are over numbers."""

from compile.errors import InputError
from plp.language.printing import show, show_indicator
from plp.language.terms import NIL, Struct, Term, arguments, indicator, indicators, split_list


class NeedsValues(InputError):
    """The program does something with a random variable that only its actual value can settle."""


CONTINUOUS = indicators(
    "normal/2 gaussian/2 lognormal/2 uniform/2 triangular/3 exponential/1 gamma/2 beta/2 weibull/2 "
    "laplace/2 logistic/2 cauchy/2 student_t/1 vonmises/2"
)
NUMERIC = CONTINUOUS | indicators("poisson/1 binomial/2 geometric/1 in_range/2")
_FIXED = indicators("fixed/1 constant/1 val/1 delta/1")
LISTED = _FIXED | indicators("uniform/1 finite/1 discrete/1")  # their values are written out, as any terms
# These are recognised, so that they can be refused by name.
_LACKING = indicators("dirichlet/1 multinomial/2 pascal/2 negative_binomial/2 user/1")
KNOWN = NUMERIC | LISTED | _LACKING


def unknown_law(law: Term) -> InputError:
    known = ", ".join(sorted(map(show_indicator, KNOWN - _LACKING)))
    return InputError(f"the distribution {show(law)} is not supported\nThere are {known}.")


def listed_outcomes(law: Term) -> list[tuple[Term, Term]]:
    """Each value of a `LISTED` distribution, with its label."""
    name, (written,) = indicator(law)[0], arguments(law)
    if indicator(law) in _FIXED:
        return [(written, 1)]
    items, tail = split_list(written)
    if items and tail == NIL:
        if name == "uniform":
            return [(item, Struct("/", (1, len(items)))) for item in items]
        if all(indicator(item) == (":", 2) for item in items):
            pairs = [(arguments(item)[0], arguments(item)[1]) for item in items]
            return pairs if name == "discrete" else [(value, label) for label, value in pairs]
    example = {"uniform": "[a, b]", "discrete": "[a:0.3, b:0.7]", "finite": "[0.3:a, 0.7:b]"}[name]
    raise InputError(f"{name}/1 takes a list such as {example}")
