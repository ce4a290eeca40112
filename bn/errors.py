"""What goes wrong, and how a message says where."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class BeliefError(Exception):
    """The input is wrong or unsupported. The root of this package's errors."""


class LimitError(BeliefError):
    """The input is valid, but the work would pass a stated limit."""


class BeliefWarning(UserWarning):
    """The answer follows the definition, but may not be what was meant."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any error raised inside."""
    try:
        yield
    except BeliefError as error:
        raise type(error)(f"{place}: {error}") from None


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
