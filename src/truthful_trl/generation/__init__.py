"""Loading a model, prompting it, and sampling from it: rollouts in training, and a saved model's answers."""
