"""Entry points for outside clients: the website widget, the OpenAI-compatible API and the MCP server."""
