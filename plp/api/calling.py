"""What the functions of the Python API share: checks of their arguments, limits, and warnings."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import TypeVar

from compile.errors import InputError, LimitError, PlpWarning
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.language.asking import truth_value, with_evidence, with_queries
from plp.language.program import QUERY, Program
from plp.runtime.limits import checked_limits
from plp.runtime.worker import plain_failures
from plp.tasks.subquery import Subqueries

T = TypeVar("T")


def call(work: Callable[[Monitor], T], timeout: float | None = None, memory: int | str | None = None) -> T:
    """The result of `work(monitor)`, whose warnings become `PlpWarning`s.

    With a limit, the work runs in a child process, so both it and its result must be picklable.
    """
    if timeout is None and memory is None:
        with reporting() as monitor:
            return work(monitor)
    from plp.runtime.supervisor import supervise_call

    messages: list[str] = []
    try:
        return supervise_call(work, checked_limits(timeout, memory), messages.append)
    finally:
        _issue(messages)


@contextmanager
def reporting() -> Iterator[Monitor]:
    """A monitor whose warnings are issued at the end, as `PlpWarning`s from the line that called plp."""
    monitor = Monitor()
    try:
        with plain_failures():
            yield monitor
    except LimitError as error:
        error.best = monitor.latest
        raise
    finally:
        _issue(map(str, monitor.warnings))


def _issue(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, PlpWarning, stacklevel=_caller_level())


def _caller_level() -> int:
    """The `stacklevel` of the nearest frame that is not plp's own."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("plp", "contextlib"):
        frame, level = frame.f_back, level + 1
    return level


def asking(program: Program, queries: tuple[str, ...], evidence: Mapping[str, bool] | None) -> Program:
    """The program with these queries, if there are any, in place of its own, and with this evidence too."""
    if not isinstance(program, Program):
        raise TypeError(f"expected a Program, from plp.load or plp.parse, not {type(program).__name__}")
    if not isinstance(evidence, Mapping | None):
        raise TypeError(f"expected evidence such as {{'alarm': True}}, not {type(evidence).__name__}")
    asked = with_queries(program.without(QUERY), queries) if queries else program
    return with_evidence(
        asked, [(atom, truth_value(atom, value)) for atom, value in (evidence or {}).items()]
    )


def grounding_options(herbrand: bool, domain: int | None, max_growth: int) -> GroundingOptions:
    if domain is not None:
        require_at_least("domain", domain, 0)
    require_at_least("max_growth", max_growth, 1)
    return GroundingOptions(
        herbrand, None if domain is None else int(domain), int(max_growth), subqueries=Subqueries
    )


def require_at_least(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")


def require_one_of(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
