"""Child processes under limits, and output that is written whole or not at all."""
