"""Grounding of pure predicates whose answers are ground, by clauses that are compiled to Python loops."""
