"""The model client. `client.py` sends a neutral request in one of the wire formats in `formats/`."""
