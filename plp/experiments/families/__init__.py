"""The built-in families, by name."""

from plp.experiments.families import applications, networks, theorems, workloads

_MODULES = theorems, workloads, applications, networks
FAMILIES = {family.name: family for module in _MODULES for family in module.FAMILIES}
