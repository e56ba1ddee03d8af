"""Imports mod-ollama-chat's conf and database dumps."""
