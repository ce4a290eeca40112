"""From a program to the ground program that its queries and evidence need. Start at `grounder`."""
