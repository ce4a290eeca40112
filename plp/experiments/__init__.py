"""Sweeps that measure solvers on ever larger inputs: description → runs → rows → curves → report."""
