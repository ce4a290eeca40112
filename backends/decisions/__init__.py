"""The strategy of greatest expected utility: see docs/reference/decide.md.

`problem` finds which decisions bear on what, and `ways` lists the methods that the planner races: `tables`,
dynamic programming in `induction`, and the search of `strategies`.
"""
