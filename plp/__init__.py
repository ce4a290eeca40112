"""Exact inference for probabilistic logic programs.

>>> import plp
>>> program = plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler.")
>>> plp.query(program, "wet")["wet"].probability
0.65

The names in `__all__` are the public API. They load on first use, and load no solver.
"""

# Whatever this module imports is loaded before the command can catch Ctrl-C, so it spares even `typing`.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from plp.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            from importlib import import_module

            import_module("plp.runtime.packages").require_own("compile", "backends")
            api = import_module("plp.api")
            globals().update({key: getattr(api, key) for key in ("__all__", *api.__all__)})
        if name not in globals():
            raise AttributeError(f"module 'plp' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *globals()})
