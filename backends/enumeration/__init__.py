"""The `clingo` backend, which takes the total choices one by one."""
