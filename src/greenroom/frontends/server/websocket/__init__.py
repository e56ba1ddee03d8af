"""The WebSocket. Each frame is handed to an HTTP route, so both have the same operations, checks and answers."""
