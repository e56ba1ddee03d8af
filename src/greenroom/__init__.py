"""Language-model characters with a plot, a mind, a memory, relationships and actions."""
