"""The graphical models and the formulas that a ground program specifies, after Cozman and Mauá."""
