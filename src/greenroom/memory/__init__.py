"""Recall, notepads, the journal, lore and knowledge."""
