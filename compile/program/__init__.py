"""The ground program, and what can be read off it."""
