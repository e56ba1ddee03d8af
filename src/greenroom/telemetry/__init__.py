"""Logs, metrics, spans and traces."""
