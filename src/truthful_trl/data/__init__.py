"""Files, logs and Hub data sets to canonical rows."""
