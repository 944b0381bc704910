"""HTML pages, model cards and uploads."""
