"""Whole worlds: listing, saving, exporting and deleting them, and forgetting a player."""
