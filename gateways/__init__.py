"""Other ways in: the website widget, the OpenAI-compatible API and the MCP server."""
