"""Names for the predicates that grounding adds. They hold a character that no program uses."""

from plp.language.builtins import control

MARK = "\0"

DOMAIN = f"{MARK}domain"  # binds a free variable to each constant
OPEN = f"{MARK}open"  # the same for a probabilistic fact's variable, with a warning
NONE = control.NONE
GOAL = f"{MARK}goal"
GROUND = f"{MARK}ground"  # lets a clause be compiled only if this term is ground where it stands
PARTIAL = f"{MARK}partial"  # as `is`, but an expression that is not of integers stays as it is
BEFORE = f"{MARK}before"  # as `@<`, where any order would do


def auxiliary(name: str, role: str) -> str:
    return f"{name}{MARK}{role}"


def is_auxiliary(name: str) -> bool:
    return MARK in name


def public_name(name: str) -> str:
    return name.partition(MARK)[0]
