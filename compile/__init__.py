"""The ground program, and what it becomes: circuits, factor graphs, decompositions, graphical models.

This package is internal. The public API is `plp.__all__`.
"""
