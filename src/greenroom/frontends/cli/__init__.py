"""The `greenroom` command. Commands import the engine lazily, so that `--help` is quick."""
