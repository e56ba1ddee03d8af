"""The studio: its page, and the routes that edit a project."""
