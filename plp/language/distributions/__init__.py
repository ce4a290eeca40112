"""Random variables that have values, such as `height ~ normal(170, 9)`."""
