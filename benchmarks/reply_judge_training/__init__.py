"""The data and the training of the local judge of key points."""
