"""A Bayesian network, read as a program. Its readers are slow to import, so only their suffixes are here."""

import os
from pathlib import Path

FORMATS = {".bif": "BIF", ".uai": "UAI", ".net": "NET", ".xdsl": "XDSL", ".dsl": "DSL"}
FORMATS |= dict.fromkeys([".xmlbif", ".bifxml", ".xml"], "XMLBIF")
EVIDENCE = ".evid"


def is_network(path: Path) -> bool:
    return path.suffix.lower() in FORMATS


def evidence_beside(path: Path) -> Path | None:
    """The evidence file of a UAI network, if it has one."""
    candidates = Path(f"{path}{EVIDENCE}"), path.with_suffix(EVIDENCE)
    return next(filter(os.path.isfile, candidates), None) if path.suffix.lower() == ".uai" else None
