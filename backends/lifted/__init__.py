"""Counting in polynomial time, for questions that are conjunctions all the way down.

It reads `Requirements` and not a ground program, since the domain is never grounded.
"""
