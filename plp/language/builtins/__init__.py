"""The built-in predicates. Each module here adds those of one topic to the registry."""

from plp.language.builtins import (
    collecting,
    control,
    drawing,
    inspection,
    lists,
    numbers,
    reflection,
    strings,
)
from plp.language.builtins.registry import BUILTINS

__all__ = [
    "BUILTINS",
    "collecting",
    "control",
    "drawing",
    "inspection",
    "lists",
    "numbers",
    "reflection",
    "strings",
]
