"""Transactions, migrations, the job queue and backups."""
