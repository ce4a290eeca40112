"""Every way in which plp declines to answer, or answers with a doubt."""

from compile.source import Location, describe


class PlpError(Exception):
    """The root of plp's errors. The first line of `message` is the cause, and any others are advice."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return describe("error", self.message, self.location)

    def detached(self) -> "PlpError":
        """A copy for another process. Once Dask is loaded, pickle takes causes too, and may fail on them."""
        return type(self)(*self.args)


class InputError(PlpError, ValueError):
    """The input is wrong, or uses something that plp does not support."""


class LimitError(PlpError):
    """The work would pass a limit on time, memory or size. A search leaves its `best` result so far."""

    best: object = None


class ImpossibleEvidence(InputError):
    """The evidence has probability 0, so nothing can be conditioned on it."""

    def __init__(
        self, message: str = "the evidence has probability 0", location: Location | None = None
    ) -> None:
        super().__init__(message, location)


class PlpWarning(UserWarning):
    """The answer stands, but may not be what was meant."""
