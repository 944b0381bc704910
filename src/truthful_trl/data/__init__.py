"""Files and Hub data sets to canonical rows, and rows to prompts."""
