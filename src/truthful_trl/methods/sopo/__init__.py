"""SOPO (arXiv 2610.32212): a detector of hallucinated spans, trained with a teacher's hints."""
