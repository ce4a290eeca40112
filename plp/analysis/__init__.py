"""What kind of program this is, read off its dependency graph."""
