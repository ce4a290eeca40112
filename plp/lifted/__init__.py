"""The polynomial cases of Cozman and Mauá's slides: recognise them, and answer them without grounding."""
