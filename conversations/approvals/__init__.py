"""File changes and integration calls that the gate held, and a person's decision on them."""
