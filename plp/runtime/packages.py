"""plp among other packages: the extras that it may lack, and modules that hide its own."""

import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[2]

# plp itself is on no index, so asking pip for `plp[extra]` could fetch a stranger's package of that name.
EXTRAS = {
    "problog": "problog>=2.3,<2.4",
    "pyagrum": "pyagrum",
    "ganak": "pyganak",
    "toulbar2": "pytoulbar2",
    "dask": "dask[distributed]>=2024.8",
    "torch": "torch>=2.4",
}


def install_command(extra: str) -> str:
    """The command that installs what one of plp's extras needs."""
    return f'pip install "{EXTRAS[extra]}"'


def require_own(*packages: str) -> None:
    """Raise `ImportError` if one of these names of plp's top-level packages leads to another module."""
    for name in packages:
        if name in sys.modules:
            origin = getattr(sys.modules[name], "__file__", None)
        else:
            origin = spec.origin if (spec := find_spec(name)) else None
        if origin and Path(origin).resolve() != (ROOT / name / "__init__.py").resolve():
            culprit = Path(origin).parent if Path(origin).stem == "__init__" else Path(origin)
            raise ImportError(
                f"{culprit} hides plp's own package '{name}'\n"
                f"Rename it, as to my_{culprit.name}, and start Python again.",
                name=name,
                path=origin,
            ) from None
