"""Programs that can be answered in polynomial time: recognise them, and answer them without grounding."""
