"""The model client: any OpenAI-compatible chat server."""
