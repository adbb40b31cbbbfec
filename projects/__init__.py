"""Projects, their people and their files."""
