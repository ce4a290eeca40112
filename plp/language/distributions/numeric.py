"""The distributions over numbers: their tails, their probabilities and their draws.

They are built on `scipy.special`, since `scipy.stats` takes longer to import than most programs to answer.
"""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from compile.errors import InputError
from plp.language.arithmetic import evaluate
from plp.language.distributions.laws import NUMERIC, unknown_law
from plp.language.printing import show
from plp.language.terms import Term, arguments, indicator, split_list
from plp.language.tokens import MAX_EXPONENT

SMALLEST = 1e-300  # below this, a float is about to lose digits
MAX_VALUES = 10_000  # of a discrete distribution, to be listed

_Function = Callable[..., Any]


class _Continuous(NamedTuple):
    """Each function takes the parameters last. They may be arrays for `is_valid` and `draw`."""

    is_valid: _Function
    draw: _Function  # from a generator and a size
    tails: _Function | None  # from a point, to the probabilities below it and above it
    log_tail: _Function | None = None  # of the smaller one, where a float cannot hold it


class _Discrete(NamedTuple):
    is_valid: _Function
    draw: _Function
    mean: _Function
    log_chances: _Function  # from whole numbers. It may be NaN for those that are impossible.


def _symmetric(method: str, below: _Function, log_below: _Function | None = None) -> _Continuous:
    """A distribution with a centre and a scale, from its standard form."""
    return _Continuous(
        lambda _, scale: scale > 0,
        lambda random, size, centre, scale: centre + scale * getattr(random, method)(size=size),
        lambda x, centre, scale: (below((x - centre) / scale), below((centre - x) / scale)),
        log_below and (lambda x, centre, scale: log_below(-abs(x - centre) / scale)),
    )


def _positive(*parameters: Any) -> Any:
    return np.all([np.all(parameter > 0) for parameter in parameters])


def _decay(hazard: float) -> tuple[float, float]:
    return -np.expm1(-hazard), np.exp(-hazard)


def _triangle(x: float, low: float, high: float, mode: float) -> tuple[float, float]:
    if x <= low or x >= high:
        return float(x >= high), float(x <= low)
    if x <= mode:
        return (below := (x - low) ** 2 / (high - low) / (mode - low)), 1 - below
    return 1 - (above := (high - x) ** 2 / (high - low) / (high - mode)), above


def _log_binomial(k: Any, trials: float, chance: float) -> Any:
    ways = -np.log1p(trials) - special.betaln(k + 1, trials - k + 1)
    log = ways + special.xlogy(k, chance) + special.xlog1py(trials - k, -chance)
    return np.where((k >= 0) & (k <= trials), log, -np.inf)


_NORMAL = _symmetric("standard_normal", special.ndtr, special.log_ndtr)
_LAWS: dict[str, _Continuous | _Discrete] = {
    "normal": _NORMAL,
    "laplace": _symmetric("laplace", lambda z: np.exp(z) / 2 if z < 0 else 1 - np.exp(-z) / 2),
    "logistic": _symmetric("logistic", special.expit, special.log_expit),
    "cauchy": _symmetric("standard_cauchy", lambda z: np.arctan2(1, -z) / np.pi),
    "student_t": _Continuous(
        _positive,
        lambda random, size, freedom: random.standard_t(freedom, size),
        lambda x, freedom: special.stdtr(freedom, [x, -x]),
    ),
    "lognormal": _Continuous(
        _NORMAL.is_valid,
        lambda random, size, mean, deviation: random.lognormal(mean, deviation, size),
        lambda x, mean, deviation: special.ndtr(np.array([1, -1]) * (np.log(max(x, 0)) - mean) / deviation),
    ),
    "uniform": _Continuous(
        lambda low, high: low < high,
        lambda random, size, low, high: random.uniform(low, high, size),
        lambda x, low, high: np.clip(np.array([x - low, high - x]) / (high - low), 0, 1),
    ),
    "triangular": _Continuous(
        lambda low, high, mode: (low <= mode) & (mode <= high) & (low < high),
        lambda random, size, low, high, mode: random.triangular(low, mode, high, size),
        _triangle,
    ),
    "exponential": _Continuous(
        _positive,
        lambda random, size, rate: random.exponential(1 / rate, size),
        lambda x, rate: _decay(rate * max(x, 0)),
        lambda x, rate: -rate * x if rate * x > 1 else -np.inf,
    ),
    "weibull": _Continuous(
        _positive,
        lambda random, size, scale, shape: scale * random.weibull(shape, size),
        lambda x, scale, shape: _decay((max(x, 0) / scale) ** shape),
    ),
    "gamma": _Continuous(
        _positive,
        lambda random, size, shape, scale: random.gamma(shape, scale, size),
        lambda x, shape, scale: [
            tail(shape, max(x, 0) / scale) for tail in (special.gammainc, special.gammaincc)
        ],
    ),
    "beta": _Continuous(
        _positive,
        lambda random, size, alpha, beta: random.beta(alpha, beta, size),
        lambda x, alpha, beta: [
            tail(alpha, beta, np.clip(x, 0, 1)) for tail in (special.betainc, special.betaincc)
        ],
    ),
    "vonmises": _Continuous(
        lambda _, concentration: concentration >= 0,
        lambda random, size, mean, concentration: random.vonmises(mean, concentration, size) % math.tau,
        None,
    ),
    "poisson": _Discrete(
        lambda mean: (mean >= 0) & (mean < 1e15),
        lambda random, size, mean: random.poisson(mean, size),
        lambda mean: mean,
        lambda k, mean: special.xlogy(k, mean) - mean - special.gammaln(k + 1),
    ),
    "binomial": _Discrete(
        lambda trials, chance: _is_whole(trials) & (trials >= 0) & (chance >= 0) & (chance <= 1),
        lambda random, size, trials, chance: random.binomial(trials.astype(np.int64), chance, size),
        lambda trials, chance: trials * chance,
        _log_binomial,
    ),
    "geometric": _Discrete(
        lambda chance: (chance > 0) & (chance <= 1),
        lambda random, size, chance: random.geometric(chance, size),
        lambda chance: 1 / chance,
        lambda k, chance: np.where(k > 0, np.log(chance) + special.xlog1py(k - 1, -chance), -np.inf),
    ),
    "in_range": _Discrete(
        lambda low, high: _is_whole(low) & _is_whole(high) & (low <= high),
        lambda random, size, low, high: random.integers(low, high, size, endpoint=True),
        lambda low, high: (low + high) / 2,
        lambda k, low, high: np.where((low <= k) & (k <= high), 0.0, -np.inf),
    ),
}


def _is_whole(number: Any) -> Any:
    return (number % 1 == 0) & (abs(number) < 2**53)


def resolved(law: Term, value: Callable[[Term], Any] = evaluate) -> tuple[Any, Sequence[Any]]:
    """A distribution and its parameters, checked. `value` evaluates one, to a number or to an array."""
    if indicator(law) not in NUMERIC:
        raise unknown_law(law)
    if any(split_list(parameter)[0] for parameter in arguments(law)):
        raise InputError("multivariate distributions are not supported")
    name = indicator(law)[0]
    try:
        parameters = [np.asarray(value(parameter), float) for parameter in arguments(law)]
    except OverflowError:
        raise InputError(f"{show(law)} has a parameter that is too large for a float") from None
    if name == "gaussian":
        name, parameters = "normal", [parameters[0], np.sqrt(np.maximum(parameters[1], 0))]
    if not all(np.isfinite(p).all() for p in parameters) or not np.all(_LAWS[name].is_valid(*parameters)):
        raise InputError(f"{show(law)} has a parameter outside its range")
    return _LAWS[name], parameters


@lru_cache(maxsize=4096)
def below(law: Term, threshold: Fraction, past_floats: bool) -> Fraction | None:
    """The distribution function, if it is known. It is taken from the smaller tail, to keep its digits."""
    entry, parameters = resolved(law)
    if entry.tails is None:
        return None
    point = float(Decimal(threshold.numerator) / threshold.denominator)  # which is infinite if need be
    with np.errstate(all="ignore"):
        lower, upper = entry.tails(point, *parameters)
        tail = Fraction(repr(float(min(lower, upper))))
        if tail < SMALLEST:
            log = float(entry.log_tail(point, *parameters)) if entry.log_tail and past_floats else -math.inf
            tail = Fraction(Decimal(log).exp()) if log > -MAX_EXPONENT * math.log(10) else Fraction(0)
    return tail if lower <= upper else 1 - tail


@lru_cache(maxsize=256)
def outcomes(law: Term) -> list[tuple[Term, Fraction]] | None:
    """Each value of a discrete distribution, less those below `SMALLEST`. None if there are too many."""
    entry, parameters = resolved(law)
    middle = int(min(entry.mean(*parameters), 2**53))
    values = np.arange(middle - MAX_VALUES, middle + MAX_VALUES + 1)
    with np.errstate(all="ignore"):
        weights = np.exp(entry.log_chances(values, *parameters))
    if not 0 < (kept := weights >= SMALLEST).sum() <= MAX_VALUES:
        return None
    # The logarithms leave noise in the last digits, without which many of these are exact.
    exact = [Fraction(f"{weight:.14g}") for weight in weights[kept].tolist()]
    total = sum(exact)
    return [(value, weight / total) for value, weight in zip(values[kept].tolist(), exact, strict=True)]
