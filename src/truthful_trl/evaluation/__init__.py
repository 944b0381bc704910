"""Metrics, their intervals, and the files that hold them."""
