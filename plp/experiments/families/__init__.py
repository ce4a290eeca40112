"""The built-in families, by name."""

from plp.experiments.families import applications, competitions, networks, theorems, workloads
from plp.experiments.families.family import Family

_MODULES = theorems, workloads, applications, competitions, networks
FAMILIES: dict[str, Family] = {family.name: family for module in _MODULES for family in module.FAMILIES}
