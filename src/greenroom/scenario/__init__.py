"""Behavior trees: loading them, running them and keeping their state."""
