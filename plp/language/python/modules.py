"""Running the Python modules that a program asks for, once the user has allowed it.

A module is written for ProbLog. Its imports of `problog.extern`, `problog.logic` and `problog.errors` get
plp's stand-ins, whether or not ProbLog is installed. No other code in the process sees them.
"""

import builtins
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from compile.errors import InputError
from compile.files import read_text
from plp.language.builtins.registry import Builtin
from plp.language.program import Module, Program
from plp.language.python import values
from plp.language.python.functions import Kind, as_builtin, describe

_DECORATORS: dict[str, Kind] = {
    "problog_export": "one",
    "problog_export_nondet": "many",
    "problog_export_raw": "raw",
}
_ERRORS = ("ProbLogError", "UserError", "GroundingError", "InvalidValue")


class _Lacking:
    """A name that has no stand-in. Modules often import more than they use, so only a use fails."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError(f"a use of {self._name}, which plp does not provide")

    __call__ = __getattr__ = __instancecheck__ = __mro_entries__ = __eq__ = _refuse


def with_python_modules(program: Program) -> Program:
    """The program with the predicates that its Python modules export. This runs their code."""
    modules = {module.target: module for module in program.missing_modules if type(module.target) is str}
    functions = [function for module in modules.values() for function in _run(module)]
    return replace(program, functions=(*program.functions, *functions)) if functions else program


def _run(module: Module) -> list[Builtin]:
    path, exported = Path(str(module.target)), list[Builtin]()

    def decorator(kind: Kind, *signature: str, functor: str | None = None) -> Callable[..., Any]:
        def export(
            function: Callable[..., Any], funcname: str | None = None, **_: object
        ) -> Callable[..., Any]:
            exported.append(
                as_builtin(function, funcname or functor or function.__name__, signature, kind, str(path))
            )
            return function

        return export

    extern = SimpleNamespace(**{name: partial(decorator, kind) for name, kind in _DECORATORS.items()})
    errors = SimpleNamespace(**dict.fromkeys(_ERRORS, InputError))
    problog = SimpleNamespace(extern=extern, logic=values, errors=errors)
    namespace = ModuleType(f"plp_module_{path.stem}_{id(exported)}")
    vars(namespace).update(
        __file__=str(path), __builtins__=vars(builtins) | {"__import__": partial(_import, problog)}
    )
    text = read_text(path, module.location)
    sys.modules[namespace.__name__] = namespace  # dataclasses look their module up
    try:
        exec(compile(text, path, "exec"), vars(namespace))
    except (Exception, SystemExit) as error:
        cause = error.message if isinstance(error, InputError) else describe(error)
        raise InputError(f"{module.name} failed with {cause}", module.location) from error
    finally:
        del sys.modules[namespace.__name__]
    return exported


def _import(
    problog: SimpleNamespace,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> object:
    package, _, part = name.partition(".")
    if package != "problog" or level or (part and not hasattr(problog, part)):
        return builtins.__import__(name, globals, locals, fromlist or (), level)
    if not fromlist:
        return problog
    found = vars(getattr(problog, part) if part else problog)
    return SimpleNamespace(
        **{wanted: _Lacking(f"{name}.{wanted}") for wanted in fromlist if wanted != "*"} | found
    )
