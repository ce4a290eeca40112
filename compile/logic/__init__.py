"""A program's meaning as Boolean formulas, in any algebra."""
