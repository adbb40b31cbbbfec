"""Watches, as people and programs use them."""
