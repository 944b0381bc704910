"""`compare`: RL beside the simpler ways on one data set, for short answers or for an assistant's replies."""
