"""Frames of discernment, their subsets, and masses on those subsets."""
