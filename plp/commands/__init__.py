"""The `plp` command: one module for each subcommand."""
