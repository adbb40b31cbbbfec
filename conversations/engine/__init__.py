"""How a message becomes a reply. docs/architecture.md follows one through these files."""
