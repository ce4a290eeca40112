"""Python functions as predicates."""

from collections.abc import Callable
from inspect import isgeneratorfunction

from compile.errors import InputError
from plp.language.goals import CONTROL
from plp.language.printing import show_indicator
from plp.language.program import QUESTIONS, Program


def predicate(function: Callable[..., object], *signature: str, name: str | None = None) -> Program:
    """A program whose one predicate calls a function. Add it to another program with `+`.

    `signature` has an entry for each argument: `+` for an input or `-` for an output, and then `int`,
    `float`, `str`, `list` or `term`. The function takes the inputs and returns the output, or a tuple of
    several. A generator has a solution for each value that it yields. A function with no outputs is a test.
    `name` is the predicate's name, and by default the function's.
    """
    from plp.language.python.functions import Kind, as_builtin

    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    name = name or getattr(function, "__name__", "<lambda>")
    if not isinstance(name, str) or name == "<lambda>":
        raise InputError("this function has no name: pass one, as in name='distance'")
    if (name, len(signature)) in CONTROL | QUESTIONS:
        raise InputError(f"{show_indicator((name, len(signature)))} is built in, and cannot be defined")
    has_outputs = any(str(entry).startswith("-") for entry in signature)
    kind: Kind = "many" if isgeneratorfunction(function) else "one" if has_outputs else "test"
    return Program(functions=(as_builtin(function, name, signature, kind),))
