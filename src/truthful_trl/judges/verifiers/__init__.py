"""Sentence verifiers: whether a context supports each sentence of a response."""
