"""Programs from Bayesian networks, and programs as other tools' files and as pictures."""
