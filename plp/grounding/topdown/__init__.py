"""Tabled resolution, for goals that take terms apart, leave variables open or call other goals."""
