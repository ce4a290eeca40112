"""The `sweep` backend, for programs that reach few distinct states however many atoms a state has."""
