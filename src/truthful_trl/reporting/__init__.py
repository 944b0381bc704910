"""HTML pages, model cards, exports and uploads."""
