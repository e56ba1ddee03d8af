"""Messages, liveness, and who may know what."""
