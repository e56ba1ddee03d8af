"""The Discord bot. A guild is what Discord's users call a server."""
