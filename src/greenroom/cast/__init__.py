"""Finds a character, with its card, settings, tree and lorebooks."""
