"""Weighted model counting over sentential decision diagrams: the backend that takes every program."""
