"""The default verifier: one trained model that reads the sources, the question and the reply."""
