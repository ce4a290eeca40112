"""How much of an explanation is asked for. It is apart from the work, so that a command starts quickly."""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from compile.errors import InputError

DEFAULT_PROOFS = 3
MAX_EXPONENT_DIGITS = 5  # a longer one would make a fraction of many megabytes


class Scope(NamedTuple):
    """The most probable `proofs` within two limits, of the most probable `answers`. None stands for all."""

    proofs: int | None = DEFAULT_PROOFS
    max_length: int | None = None
    min_probability: Fraction = Fraction(0)
    answers: int | None = None
    has_steps: bool = True


def least_probability(number: object) -> Fraction:
    """A float counts as the decimal that it is written as, so that 0.1 admits a proof of just 0.1."""
    with suppress(ValueError, ZeroDivisionError):
        exponent = str(number).lower().partition("e")[2].lstrip("+-")
        if len(exponent) <= MAX_EXPONENT_DIGITS and 0 <= (least := Fraction(str(number))) <= 1:
            return least
    raise InputError(f"min_probability must be a number from 0 to 1, not {number!r}")
