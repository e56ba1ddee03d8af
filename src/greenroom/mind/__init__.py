"""The prompt, and the calls that turn it into a reply."""
