"""Bottom-up grounding of function-free predicates, driven by demand."""
