"""Reads a model's output as it streams, and takes out what is not its answer."""
