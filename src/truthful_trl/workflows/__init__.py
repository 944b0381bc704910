"""The work of each command, as a function that returns its result."""
