"""The OpenAI-compatible endpoint, for chat clients, which send their whole chat with each request."""
