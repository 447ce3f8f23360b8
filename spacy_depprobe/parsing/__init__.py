"""Text or words to parsed sentences, with no spaCy."""
