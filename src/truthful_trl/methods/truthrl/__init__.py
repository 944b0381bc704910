"""TruthRL (arXiv 2509.25760): answer when you know, and abstain when you do not."""
