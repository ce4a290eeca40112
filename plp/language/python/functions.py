"""A Python function as a built-in predicate."""

import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from compile.errors import InputError, PlpError
from plp.language.arithmetic import evaluate, to_term
from plp.language.builtins.registry import Builtin, Engine, Solution, Unbound
from plp.language.builtins.strings import text_of
from plp.language.printing import show
from plp.language.python.values import from_python, from_text, to_python, wrapped
from plp.language.terms import NIL, Real, String, Term, Var, is_ground, split_list
from plp.language.unification import rename

# What a function returns. `one`: its outputs. `many`: those of each solution. `test`: whether it succeeds.
# `raw`: all the arguments of each solution, and it is given None for those that are unbound.
Kind = Literal["one", "many", "test", "raw"]


class _Type(NamedTuple):
    accepts: Callable[[Term], bool]
    read: Callable[[Term], Any]
    write: Callable[[Any], Term]


def _any_term(value: object) -> Term:
    return from_text(value) if isinstance(value, str) else from_python(value)


def _number(value: object) -> Term:
    number = from_python(value)
    if not isinstance(number, int | Real):
        raise InputError(f"{value!r} is not a number")
    return to_term(evaluate(number))


_TYPES = {
    "int": _Type(lambda term: type(term) is int, evaluate, _number),
    "float": _Type(lambda term: isinstance(term, int | Real), lambda term: float(evaluate(term)), _number),
    "str": _Type(lambda term: isinstance(term, str | String), text_of, _any_term),
    "list": _Type(lambda term: split_list(term)[1] == NIL, to_python, lambda items: from_python(list(items))),
    "term": _Type(lambda _: True, wrapped, _any_term),
}


def as_builtin(
    function: Callable[..., Any], name: str, signature: Sequence[str], kind: Kind, module: str | None = None
) -> Builtin:
    """The signature has an entry for each argument, such as `"+int"` (an input) or `"-str"` (an output)."""
    for entry in signature:
        if not isinstance(entry, str) or entry[:1] not in ("+", "-") or entry[1:] not in _TYPES:
            raise InputError(f"{entry!r} is no argument of {name}: write + or -, then {' or '.join(_TYPES)}")
    modes = "".join("@" if entry[0] == "+" or kind == "raw" else "?" for entry in signature)
    return Builtin(name, modes, _Function(function, name, tuple(signature), kind), library=module)


@dataclass(frozen=True, eq=False)
class _Function:
    function: Callable[..., Any]
    name: str
    signature: tuple[str, ...]
    kind: Kind

    def __call__(self, engine: Engine, *args: Term) -> list[Solution]:
        """The function runs once for each list of inputs, so that all the proofs see one result."""
        inputs = self._positions("+")
        given = tuple([args[position] for position in inputs])
        values = [self._input(position, args[position]) for position in inputs]
        key = self, tuple([term if is_ground(term) or type(term) is not Var else None for term in given])
        if key not in engine.memory:
            engine.memory[key] = self._results(values)
        outputs = [args[position] for position in self._positions("-")]
        return [Solution(list(zip(outputs, map(rename, row), strict=True))) for row in engine.memory[key]]

    def _positions(self, sign: str) -> list[int]:
        return [place for place, entry in enumerate(self.signature) if entry[0] == sign or self.kind == "raw"]

    def _input(self, position: int, term: Term) -> object:
        name = self.signature[position][1:]
        if type(term) is Var and self.kind == "raw":
            return None
        if type(term) is Var and name != "term":
            raise Unbound(position)
        if not _TYPES[name].accepts(term):
            raise InputError(f"{show(term)} is no {name}, as argument {position + 1} must be")
        return _TYPES[name].read(term)

    def _results(self, values: list[object]) -> list[list[Term]]:
        writers = [_TYPES[self.signature[position][1:]].write for position in self._positions("-")]
        try:
            rows = list(self._rows(self.function(*values), len(writers)))
            if any(len(row) != len(writers) for row in rows):
                raise InputError(f"{self.name} must return {len(writers)} values for each solution")
            return [[write(value) for write, value in zip(writers, row, strict=True)] for row in rows]
        except (PlpError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"the Python function {self.name} failed with {describe(error)}") from error

    def _rows(self, result: Any, width: int) -> Iterable[Sequence[object]]:
        if self.kind == "test":
            return [()] if result else []
        results = [result] if self.kind == "one" else result
        return [(found,) if width == 1 and self.kind != "raw" else tuple(found or ()) for found in results]


def describe(error: BaseException) -> str:
    """An exception of the user's code on one line, with the place where it arose."""
    own = Path(__file__).parents[2]
    frames = [f for f in traceback.extract_tb(error.__traceback__) if own not in Path(f.filename).parents]
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return " ".join(f"{type(error).__name__}{place}: {error}".split())
