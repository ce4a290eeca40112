"""The built-in families, by name."""

from plp.experiments.families import networks, theorems, workloads

FAMILIES = {family.name: family for module in (theorems, workloads, networks) for family in module.FAMILIES}
