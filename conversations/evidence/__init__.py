"""Proving a reply later: its snapshots, reading its pages again, and handing it on."""
