"""Each kind of server, behind one class. Wire data becomes a Completion or a ModelError here, and nowhere else."""
