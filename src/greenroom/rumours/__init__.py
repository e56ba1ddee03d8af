"""News that passes between the members of a group."""
