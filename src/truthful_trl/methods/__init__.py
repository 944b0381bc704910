"""One folder for each method. Other layers reach a method only through its spec, in `registry.py`."""
