"""Character cards and personas, read into one shape."""
