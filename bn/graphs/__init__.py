"""Directed acyclic graphs, their triangulation, and junction trees."""
