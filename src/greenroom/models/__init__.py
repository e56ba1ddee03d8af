"""Providers, the dispatcher, judges and the built-in models."""
