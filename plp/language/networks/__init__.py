"""A Bayesian network, read as a program."""
