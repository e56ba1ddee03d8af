"""Turns what a model returns into speech, actions and chunks. Nothing here needs a model or a database."""
