"""Inference over the stable models of any ground program: compiled if it can be, and else enumerated."""
