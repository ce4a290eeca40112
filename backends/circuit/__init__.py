"""Arithmetic circuits in layers: the model that several methods compile to."""
