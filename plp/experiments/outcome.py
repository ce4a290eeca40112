"""What one run gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Status: TypeAlias = Literal["ok", "timeout", "memory", "limit", "refused", "error", "skipped"]
AT_A_LIMIT = ("timeout", "memory", "limit")

# For each query, the other fields of its answer in `plp query --format json`.
Answers: TypeAlias = Mapping[str, Mapping[str, Any]]
# For each stage, its "seconds" and its sizes.
Stages: TypeAlias = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Outcome:
    status: Status
    seconds: float | None = None  # of the whole process
    peak_memory: int | None = None  # in bytes
    message: str = ""
    backend: str = ""  # the one that plp used
    answers: Answers = field(default_factory=dict)
    stages: Stages = field(default_factory=dict)
