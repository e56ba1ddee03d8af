"""A turn, from the stored message to the sent reply. Read `run.py` first."""
