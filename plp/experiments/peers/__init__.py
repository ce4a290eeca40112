"""Other systems, each run in a process of its own, to compare plp with."""
