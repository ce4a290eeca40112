"""The probability of a sentence of two-variable logic, in time polynomial in the size of the domain.

`logic` builds the sentence. `sentences` rewrites it as a signed sum of universal ones. `cells` lists the
types that an element can have, `classes` gathers those that need not be counted apart, and `terms` sums over
how many elements each class has. `pruning` and `counting` make that sum quick and certain.

G. Van den Broeck, W. Meert and A. Darwiche, "Skolemization for Weighted First-Order Model Counting", 2014.
"""
