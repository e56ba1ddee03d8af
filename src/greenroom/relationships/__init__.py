"""Lasting sentiment of each character toward each player."""
