"""Utilities with no product logic: threads, logs, errors, forms, URLs and the network."""
