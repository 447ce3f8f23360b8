"""Saved results as tables, figures and a page, and pages of trees. Nothing is measured here."""
