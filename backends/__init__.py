"""The solvers, behind one protocol (`protocol`), and the choice among them (`planner`).

This package is internal. The public API is `plp.__all__`.
"""
