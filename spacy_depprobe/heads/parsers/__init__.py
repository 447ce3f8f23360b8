"""Probes and full parsers: the heads that fill in a tree."""
