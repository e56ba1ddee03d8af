"""Settings, and the reading of files that users save."""
