"""The software and hardware that a run had."""

import platform
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import psutil

from plp.experiments.solvers import PYAGRUM, is_backend


@cache
def versions(solver: str) -> str:
    packages = ["plp", "clingo", "pysdd", "numpy"] if is_backend(solver) else ["problog", "pysdd"]
    found = [f"{name} {version(name)}" for name in (["pyagrum"] if solver == PYAGRUM else packages)]
    return ", ".join([*found, f"Python {platform.python_version()}"])


@cache
def hardware() -> str:
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{_processor()}, {psutil.cpu_count()} cores, {memory:.0f} GB, {system}"


def _processor() -> str:
    with suppress(OSError):  # on Linux, `platform` knows only the architecture
        if match := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return match[1]
    return platform.processor() or "unknown processor"
