"""The agent author's pages."""
