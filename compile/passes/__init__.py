"""Rewritings of a ground program that keep its answers."""
