"""Ways to reach a character. Each holds only what is particular to its protocol."""
