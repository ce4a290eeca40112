"""Models from and to files: JSON, BIF and CSV."""
