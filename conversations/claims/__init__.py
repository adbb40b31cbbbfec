"""A reply's claims, what code can be sure of in them, and the passages that bear on them."""
