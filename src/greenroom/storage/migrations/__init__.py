"""Alembic migrations. A released one never changes: add another in `versions/`, named for its number."""
