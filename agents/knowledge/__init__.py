"""An agent's own knowledge: adding it, indexing it, and finding the passages for a question."""
