"""The text of the Python functions for one clause, while it is being written.

No text of the user's goes into it. Terms, tables and helpers are global names, bound when it is run, so
clauses of the same form have the same text and are compiled once.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from plp.language.terms import Struct, Term, Var, indicator, is_ground

MAX_LOOPS = 16  # Python allows 20 nested blocks

_LOCAL = re.compile(r"\bv([0-9]+)\b")
_CARRIED = "<carried>"

_FORMS = {
    ("+", 2): "({} + {})",
    ("-", 2): "({} - {})",
    ("*", 2): "({} * {})",
    ("//", 2): "({} // {})",
    ("mod", 2): "({} % {})",
    ("min", 2): "min({}, {})",
    ("max", 2): "max({}, {})",
    ("-", 1): "(-{})",
    ("abs", 1): "abs({})",
}
_COMPARISONS = {"<": "<", ">": ">", "=<": "<=", ">=": ">=", "=:=": "==", "=\\=": "!="}


def as_tuple(items: Sequence[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def as_key(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else as_tuple(items)


class PythonText:
    """Every statement is inside all the loops before it, so a name, once set, can be read until the end."""

    def __init__(self, made: Mapping[Any, Term], make: Callable[[Any], Term]) -> None:
        """A structure is looked up in `made` by its name and arguments, or else given to `make`."""
        self._globals: dict[str, Any] = {"Struct": Struct, "made": made.get, "make": make}
        self._functions = [["def start(key, table, consumers):"]]
        self._locals_before = [0]  # how many there are when each function starts
        self._locals = 0
        self._loops = 0
        self._names: dict[Term, str] = {}  # of the variables and the structures that have values

    def refer(self, value: object) -> str:
        name = f"g{len(self._globals)}"
        self._globals[name] = value
        return name

    def fresh(self) -> str:
        self._locals += 1
        return f"v{self._locals - 1}"

    def add(self, *lines: str) -> None:
        self._functions[-1] += ["    " * (self._loops + 1) + line for line in lines]

    def assign(self, expression: str) -> str:
        name = self.fresh()
        self.add(f"{name} = {expression}")
        return name

    def fail_if(self, condition: str, *first: str) -> None:
        """If the condition holds, run any further statements and go on to the next solution."""
        self.add(f"if {condition}: {'; '.join([*first, 'continue' if self._loops else 'return'])}")

    def loop(self, target: str, items: str) -> None:
        self.add(f"for {target} in {items}:")
        self._loops += 1

    def keep_shallow(self) -> None:
        if self._loops >= MAX_LOOPS:
            self.suspend("{resume}({values}, (), 0)")

    def suspend(self, call: str) -> None:
        """End this function with a call that takes `{resume}` and `{values}`, and go on in `resume`."""
        name = f"resume{len(self._functions)}"
        self.add(call.format(resume=name, values=f"({_CARRIED})"))
        self._functions.append([f"def {name}(values, answer, literal):", f"    {_CARRIED} = values"])
        self._locals_before.append(self._locals)
        self._loops = 0

    def build(self, term: Term) -> str:
        """An expression for a term whose variables all have values."""
        if term not in self._names:
            if is_ground(term):
                return self.refer(term)
            assert type(term) is Struct
            parts = as_tuple([self.refer(term.name), *map(self.build, term.args)])
            self._names[term] = self.assign(f"made({parts}) or make({parts})")
        return self._names[term]

    def match(self, term: Term, value: str) -> None:
        """Fail unless a term unifies with the ground term of this name, and bind its variables."""
        if term in self._names or is_ground(term):
            self.fail_if(f"{value} != {self.build(term)}")
            return
        if type(term) is Struct:
            self.fail_if(f"type({value}) is not Struct or {value}.name != {self.refer(term.name)}")
            self.fail_if(f"len({value}.args) != {len(term.args)}")
            self.unpack(term.args, f"{value}.args", as_tuple)
        self._names[term] = value

    def unpack(
        self, terms: Sequence[Term | None], value: str, form: Callable[[list[str]], str] = as_key
    ) -> None:
        """Match each part of a key, or of another tuple, with a term. A part is skipped for None."""
        names = ["_" if term is None else self.fresh() for term in terms]
        if any(term is not None for term in terms):
            self.add(f"{form(names)} = {value}")
        for term, name in zip(terms, names, strict=True):
            if term is not None:
                self.match(term, name)

    def bind(self, variables: Sequence[Var]) -> str:
        """A target for a loop over keys, which gives these new variables their values."""
        self._names.update((variable, self.fresh()) for variable in variables)
        return as_key([self._names[variable] for variable in variables])

    def function(self) -> Any:
        """The first function, compiled. Each hands on to the next just the values that are still read."""
        texts = ["\n".join(lines) for lines in self._functions]
        for number in range(len(texts) - 1, 0, -1):
            read = {int(local) for local in _LOCAL.findall(texts[number])}
            live = [f"v{local}" for local in sorted(read) if local < self._locals_before[number]]
            carried = ", ".join(["table", "consumers", *live])
            texts[number] = texts[number].replace(_CARRIED, carried)
            texts[number - 1] = carried.join(texts[number - 1].rsplit(_CARRIED, 1))
        exec(_compiled("\n".join(texts)), self._globals)
        return self._globals["start"]


@lru_cache(maxsize=4096)
def _compiled(text: str) -> CodeType:
    return compile(text, "<clause>", "exec")


def value_or(expression: Term, otherwise: str, source: PythonText) -> str:
    """Python for an expression's value. It evaluates `otherwise` for a float, or a divisor of zero."""
    guards: list[str] = []
    return _guarded(_written(expression, guards, source), guards, otherwise)


def comparison_or(test: Struct, otherwise: str, source: PythonText) -> str:
    guards: list[str] = []
    left, right = (_written(side, guards, source) for side in test.args)
    return _guarded(left and right and f"{left} {_COMPARISONS[test.name]} {right}", guards, otherwise)


def _guarded(quick: str | None, guards: list[str], otherwise: str) -> str:
    return (
        f"({quick} if {' and '.join(dict.fromkeys(guards)) or True} else {otherwise})" if quick else otherwise
    )


def _written(term: Term, guards: list[str], source: PythonText) -> str | None:
    if type(term) is int:
        return source.build(term)
    if type(term) is Var:
        guards.append(f"type({source.build(term)}) is int")
        return source.build(term)
    if type(term) is not Struct or indicator(term) not in _FORMS or term.depth > 40:
        return None
    operands = [_written(arg, guards, source) for arg in term.args]
    if None in operands:
        return None
    if term.name in ("//", "mod"):
        guards.append(str(operands[1]))
    return _FORMS[indicator(term)].format(*operands)
