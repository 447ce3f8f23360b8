"""The spaCy side: the component, its corpus reader and its hooks into ``spacy train``."""
