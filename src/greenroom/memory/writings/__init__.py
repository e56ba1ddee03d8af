"""What a character writes down in the background: a notepad on each player, and a journal."""
