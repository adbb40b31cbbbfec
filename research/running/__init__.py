"""Runs the steps that wait. Their state is all in the database, so any process can go on."""
