"""RLCR: an answer with a calibrated confidence."""
