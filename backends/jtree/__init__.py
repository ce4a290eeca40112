"""The `jtree` backend: variable elimination over NumPy tables, for stratified programs of small width."""
