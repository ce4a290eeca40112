"""Learning a program's probabilities from examples, by expectation maximisation, which `learner` leads.

`parameters` finds what is to be learned, and `examples` and `reading` read the data. `observed` simplifies
the ground program by the data, and `parts` cuts it into independent pieces. `expectation` compiles and runs
each shape of piece on the `weights`, and `fitting` climbs the likelihood. `writing` puts the numbers back in
the program, and `networks` in a BIF file.
"""
