"""The choice of a method, and the running of it.

`planning` races the methods, `splitting` and `pieces` take a request apart and put its results together, and
`joint_search` finds the best values of queries for which no method has a maximum of its own.
"""

from backends.planner.planning import build, maximise, named_model, solve

__all__ = ["build", "maximise", "named_model", "solve"]
