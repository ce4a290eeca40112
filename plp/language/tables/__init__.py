"""Tables of facts, and how they are read from CSV files, rows and data frames."""
