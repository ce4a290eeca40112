"""The public functions, and the compiled program."""
