"""Local computation on the cliques of a junction tree."""
