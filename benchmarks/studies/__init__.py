"""Comparisons of training methods, each small enough for a CPU. `replicate.py` runs them."""
