"""The tools that a model can call, one file for each kind. `dispatch.py` is the one place where they run."""
