"""`compare`: prompting, SFT, a threshold and each RL method that gives short answers, on one data set."""
