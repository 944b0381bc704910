"""Rubric rewards (arXiv 2608.12337): long answers that are grounded and complete."""
