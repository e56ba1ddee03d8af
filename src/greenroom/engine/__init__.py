"""Opens a project and wires its parts. `Engine` is the object that every front end holds."""
