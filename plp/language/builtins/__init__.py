"""The built-in predicates."""
