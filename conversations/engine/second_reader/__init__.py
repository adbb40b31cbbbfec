"""The model call that judges a reply's claims: what it is shown, and what code makes of its answer."""
