"""FaithRL (arXiv 2602.05897): reward each reasoning step for being supported."""
