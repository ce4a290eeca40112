"""The language: terms, clauses, and the way from text to a `Program` and back."""
