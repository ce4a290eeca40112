"""Grounding the `asp` dialect: the whole program goes to clingo, and an observer takes down the result."""
