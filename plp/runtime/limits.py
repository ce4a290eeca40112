"""Limits on time and memory, as users write them."""

import math
import re
from dataclasses import dataclass
from numbers import Integral, Real

from compile.errors import InputError

MEGABYTE = 2**20
_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?b?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Limits:
    timeout: float | None = None  # in seconds
    memory: int | None = None  # in bytes
    stats: bool = False


def parse_size(text: str) -> int:
    """The bytes in a size such as "500M" or "4 GB", or 0 if it is no size. A bare number is in megabytes."""
    match = _SIZE.fullmatch(text)
    return int(float(match[1]) * 1024 ** " kmgt".index((match[2] or "m").lower())) if match else 0


def checked_limits(timeout: object, memory: object) -> Limits:
    """The limits that a Python caller gave: seconds, and a size or a number of bytes. None is no limit."""
    return Limits(None if timeout is None else _seconds(timeout), None if memory is None else _bytes(memory))


def _seconds(timeout: object) -> float:
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not float(timeout) > 0:
        raise InputError(f"timeout must be a number of seconds, above 0, not {timeout!r}")
    return float(timeout)


def _bytes(memory: object) -> int:
    if isinstance(memory, str) and (size := parse_size(memory)):
        return size
    # A small number was surely meant as megabytes or gigabytes, but which is a guess.
    if isinstance(memory, Integral | float) and MEGABYTE <= float(memory) < math.inf:
        return int(memory)
    raise InputError(f'memory must be a size such as "500M" or "4G", or that many bytes, not {memory!r}')
