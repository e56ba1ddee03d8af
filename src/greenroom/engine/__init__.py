"""Opens a project and makes its services. `Engine` is the object that every front end holds."""
