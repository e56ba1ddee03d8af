"""Whole worlds: saving and loading them."""
