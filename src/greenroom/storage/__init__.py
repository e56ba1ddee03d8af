"""Connections, migrations and the job queue."""
