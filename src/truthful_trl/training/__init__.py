"""The base trainer and its step, the warm start, and what watches, resumes and publishes a run."""
