"""Watch a child process and its descendants, and end them. psutil is slow to load, so it waits for a use."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from plp.runtime.limits import Limits

if TYPE_CHECKING:
    import psutil

SHORTEST_TICK, LONGEST_TICK = 0.02, 0.1  # seconds between looks


class Verdict(NamedTuple):
    passed: Literal["timeout", "memory"] | None  # the limit, unless the work ended within both
    seconds: float
    peak_memory: int  # in bytes: the resident sizes of the process and its descendants, summed and sampled


def watch(pid: int, wait: Callable[[float], bool], limits: Limits, start: float, grace: float = 0) -> Verdict:
    """Return when the work is done or past a limit. Ending the process is left to the caller.

    `wait(seconds)` blocks for at most so long, and says whether the work is done. `start` is a reading
    of `time.perf_counter`. The memory is not measured for the first `grace` seconds.
    """
    peak, next_look = 0, grace
    while True:
        elapsed = time.perf_counter() - start
        tick = min(max(elapsed / 20, SHORTEST_TICK), LONGEST_TICK)
        if elapsed >= next_look:
            peak, next_look = max(peak, _resident(pid)), elapsed + tick
        if limits.memory and peak > limits.memory:
            return Verdict("memory", elapsed, peak)
        if limits.timeout and elapsed >= limits.timeout:
            return Verdict("timeout", elapsed, peak)
        if wait(min(tick, limits.timeout - elapsed) if limits.timeout else tick):
            return Verdict(None, time.perf_counter() - start, peak)


def kill_family(pid: int) -> None:
    """Kill by descent: Windows has no process groups, and elsewhere a child may leave its group."""
    import psutil

    for member in _family(pid):
        with suppress(psutil.Error):
            member.kill()


def _family(pid: int) -> list[psutil.Process]:
    import psutil

    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def _resident(pid: int) -> int:
    import psutil

    total = 0
    for member in _family(pid):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total
