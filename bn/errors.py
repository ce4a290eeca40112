"""What goes wrong, and how a message says where."""

import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from compile.errors import InputError, LimitError, PlpError, PlpWarning


class BeliefError(PlpError):
    """The input is wrong or unsupported. The root of this package's errors."""

    def __str__(self) -> str:
        return self.message


class BeliefLimitError(BeliefError, LimitError):
    """plp's `LimitError`, as a `BeliefError`: the input is valid, but the work would pass a stated limit."""


class BeliefWarning(PlpWarning):
    """The answer follows the definition, but may not be what was meant."""


def warn(message: str) -> None:
    """Issue a `BeliefWarning` at the line that called into this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("bn."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, BeliefWarning, stacklevel=level)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any error raised inside."""
    try:
        yield
    except BeliefError as error:
        raise type(error)(f"{place}: {error}") from None


@contextmanager
def as_belief_error() -> Iterator[None]:
    """Raise a failure to read or write a file as this package's own error."""
    try:
        yield
    except InputError as error:
        raise BeliefError(error.message) from None


def listing(items: Iterable[str], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    names = list(items)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: object, known: Collection[str]) -> BeliefError:
    """The error for a name that is not among `known`."""
    close = get_close_matches(str(name), known, n=1) if len(known) > 12 else []
    hint = f"did you mean {close[0]!r}?" if close else f"expected one of {listing(known)}"
    return BeliefError(f"unknown {kind} {name!r}; {hint}")
