"""Inference kernels and their precisions. They take arrays, and know nothing of words."""
