"""Programs as other tools' files, and as pictures."""
