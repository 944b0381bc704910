"""Sampling, and the prefix tree that computes shared tokens once."""
