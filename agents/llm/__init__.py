"""The model client. `client.py` sends a vendor-neutral prompt in one of the wire formats in `formats/`."""
