"""Predicates that are written in Python."""
