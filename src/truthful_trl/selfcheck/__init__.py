"""A trial of the trainers on the user's hardware."""
