"""The sidebar's search. Triggers note each change, `index.py` adds its words later, `results.py` reads."""
