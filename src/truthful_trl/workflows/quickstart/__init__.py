"""`quickstart`: teach a small model to abstain, on synthetic data, in minutes on a CPU."""
