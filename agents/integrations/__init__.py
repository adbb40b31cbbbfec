"""MCP servers that agents can call."""
