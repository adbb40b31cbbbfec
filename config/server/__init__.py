"""The web process: its request handler, probes and monitoring."""
