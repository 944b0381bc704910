"""What every layer uses: errors, settings, output folders, progress, scores and the methods by name."""
