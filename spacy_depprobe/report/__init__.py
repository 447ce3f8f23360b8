"""Saved results as tables, figures and one HTML page. Nothing is measured here."""
