"""Compute what prompts have in common once: the prefix tree, its attention, and sampling and scoring on it."""
