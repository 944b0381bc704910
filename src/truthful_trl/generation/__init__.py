"""Completions from a policy: rollouts of several rounds in training, and a saved model's outside it."""
