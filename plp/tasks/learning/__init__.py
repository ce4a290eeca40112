"""Learning a program's probabilities from examples, by expectation maximisation.

`labels` finds what is to be learned, and `examples` and `tables` read the data. `parts` cuts the ground
program into the pieces that the examples need, and `batches` compiles each shape of piece once. `counting`
is the E step, `space` the M step, and `fitting` alternates them. `writing` puts the numbers back.
"""
