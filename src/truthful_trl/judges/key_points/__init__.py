"""Judges that find what a complete reply must say, and read a reply against that."""
