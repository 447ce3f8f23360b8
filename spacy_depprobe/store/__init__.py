"""Stored vectors: each sentence is encoded once, and read from disk after that."""
