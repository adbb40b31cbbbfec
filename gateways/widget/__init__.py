"""The chat widget for a customer's website."""
