"""The Ollama-compatible endpoint, for AzerothCore's mod-ollama-chat."""
