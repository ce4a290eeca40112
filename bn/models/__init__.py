"""What users build and ask: assignments, networks, decomposable models and posteriors."""
