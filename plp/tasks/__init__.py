"""What users ask of a program, from its text to the result: one module or folder for each task."""
