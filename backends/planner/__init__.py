"""The choice of a method, and the running of it.

`ladder` decides, as a pure function of counts of work. `running` carries its decisions out, `pieces` puts
the results of a split program together, and `advice` words a refusal.
"""

from backends.planner.running import METHODS, build, named_model, solve

__all__ = ["METHODS", "build", "named_model", "solve"]
