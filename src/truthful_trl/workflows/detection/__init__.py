"""`detect`: how often the replies in a log say what their sources do not, and where."""
