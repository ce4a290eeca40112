"""Counting in polynomial time. It reads no ground program, since the domain is never grounded.

The modules here take questions that are conjunctions all the way down. `two_variable` takes any sentence
of two-variable logic.
"""
