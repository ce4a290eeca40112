"""The compiler of stable models, for any ground program.

`orders` races the vtrees, `diagram` compiles on one, and `compiled` turns the diagrams into answers.
"""
