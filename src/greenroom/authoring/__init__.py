"""Tools that find an author's mistakes before a player does."""
