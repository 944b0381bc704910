"""`quickstart` and `quickstart-replies`, which train a small model in minutes on a CPU."""
