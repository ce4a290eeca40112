"""Acyclic programs with two variables a rule. By Clark's completion, each goal is a two-variable formula."""
