"""Measures how well a model plays its part, by playing scenes through the engine."""
